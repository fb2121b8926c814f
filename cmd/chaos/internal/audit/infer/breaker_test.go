package infer

import (
	"net/http"
	"reflect"
	"testing"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/audit"
)

func TestStreak(t *testing.T) {
	for name, c := range map[string]struct {
		tell           func(*story)
		calls          int
		stopped, exact bool
	}{
		"opens in the middle of a request's attempts": {func(s *story) {
			s.failing(3000, 1, 50, 150)
			s.failing(3200, 1, 50)
			s.refused(3300, 3500, 50)
		}, 5, true, true},
		"the next request's call is no replay": {func(s *story) {
			for _, sent := range []int{3000, 3010, 3020} {
				s.call(sent+1, sent+2, history.CallDropped).Reused = true
				s.request(sent, sent+3, 502, "")
			}
			s.refused(3050, 3300, 50)
		}, 3, true, true},
		"four quiet requests prove nothing": {func(s *story) {
			s.failing(3000, 1)
			s.refused(3050, 3200, 50)
			s.failing(3250, 1)
		}, 2, false, true},
		"a health check is no probe": {func(s *story) {
			check := &history.Head{Proxy: "pay", Method: http.MethodGet, Path: "/healthz"}
			s.goodCall(500).Head = check
			s.failing(3000, 1)
			s.refused(3050, 3300, 50)
			s.goodCall(3160).Head = check
		}, 1, true, true},
		"requests that get no answer are a dead target": {func(s *story) {
			s.failing(3000, 1)
			for i := range 8 {
				s.request(3050+50*i, 3051+50*i, 0, "").Outcome = history.Failed
			}
		}, 1, false, true},
		"a bulkhead that a retrying request fills": {func(s *story) {
			s.failing(3000, 1, 600)
			s.refused(3050, 3500, 50)
		}, 2, false, false},
		"a replay is not a failure that the breaker saw": {func(s *story) {
			s.call(3001, 3002, history.CallDropped).Reused = true
			s.call(3003, 3004, history.CallDropped)
			s.request(3000, 3005, 502, "")
			s.refused(3050, 3300, 50)
		}, 1, true, true},
		"overlapping requests give no exact count": {func(s *story) {
			s.failing(3000, 1, 80)
			s.failing(3050, 1, 80)
			s.refused(3200, 3500, 50)
		}, 4, true, false},
	} {
		s := newStory(http.MethodGet)
		s.phase("errors", 3000)
		c.tell(s)
		if got, stopped := s.subject().Streak(&s.History, "errors"); got.Calls != c.calls || stopped != c.stopped || got.Exact != c.exact {
			t.Errorf("%s: %+v, stopped %v; want %d calls, stopped %v, exact %v", name, got, stopped, c.calls, c.stopped, c.exact)
		}
	}
}

func TestACacheNeedsALongerSilence(t *testing.T) {
	s := newStory(http.MethodGet)
	for i := range 20 {
		s.request(2000+10*i, 2001+10*i, 200, `{"status":"paid"}`)
	}
	s.phase("errors", 3000)
	s.failing(3000, 1)
	s.refused(3050, 3450, 50)
	if _, stopped := s.subject().Streak(&s.History, "errors"); stopped {
		t.Error("nine cache hits in a row were taken for a breaker, at a hit rate of a half")
	}
	s.refused(3500, 3500, 50)
	if _, stopped := s.subject().Streak(&s.History, "errors"); !stopped {
		t.Error("ten requests without a call were not")
	}
}

func TestCooldown(t *testing.T) {
	s := newStory(http.MethodGet)
	s.phase("errors", 3000)
	expect := func(want audit.Cooldown, rounds int) {
		t.Helper()
		if got, n := s.subject().Cooldown(&s.History, "errors"); got != want || n != rounds {
			t.Errorf("got %+v after %d rounds, want %+v after %d", got, n, want, rounds)
		}
	}
	s.failing(3000, 1) // It opens at 3002.
	s.refused(3052, 3952, 100)
	expect(audit.Cooldown{After: millis(950), Low: millis(950)}, 0)

	s.failing(4051, 1)
	expect(audit.Cooldown{Seen: true, After: millis(1000), Low: millis(950), High: millis(1050)}, 1)

	s.refused(4543, 5043, 100) // It opened again at 4053.
	s.failing(5062, 1)
	expect(audit.Cooldown{Seen: true, After: millis(1000), Low: millis(990), High: millis(1010)}, 2)

	s.refused(5100, 7000, 100)
	expect(audit.Cooldown{Seen: true, After: millis(1000), Low: millis(990), High: millis(1010), Grows: true}, 2)
}

func millis(n int) audit.Duration { return audit.Duration(at(n)) }

func TestThreshold(t *testing.T) {
	exact := func(calls int) audit.Streak { return audit.Streak{Calls: calls, Exact: true} }
	for want, cases := range map[int][][]audit.Streak{
		5: {{exact(5), exact(5)}, {{Calls: 9}, exact(5), exact(5)}},
		0: {{exact(5)}, {exact(40), exact(12)}, {{Calls: 5}, exact(5)}},
	} {
		for _, openings := range cases {
			if got := Threshold(openings); got != want {
				t.Errorf("%+v gave %d, want %d", openings, got, want)
			}
		}
	}
}

func TestRetries(t *testing.T) {
	for name, c := range map[string]struct {
		tell func(*story)
		want audit.Retries
	}{
		"the request that the breaker cut short does not count": {func(s *story) {
			s.failing(3000, 1, 52, 153)
			s.failing(3200, 1)
			s.refused(3300, 3500, 50)
		}, audit.Retries{Attempts: 3, Pauses: []audit.Duration{millis(50), millis(100)}, Amplification: 3}},
		"unless it is the only one": {func(s *story) {
			s.failing(3000, 1, 52)
			s.refused(3300, 3500, 50)
		}, audit.Retries{Attempts: 2, AtLeast: true, Pauses: []audit.Duration{millis(50)}, Amplification: 2}},
		"a stray call is no attempt": {func(s *story) {
			s.failing(3000, 1)
			s.failing(3100, 1, 9)
			s.failing(3200, 1)
			s.failing(3300, 1)
		}, audit.Retries{Attempts: 1, Amplification: 1.3}},
	} {
		s := newStory(http.MethodGet)
		s.phase("errors", 3000)
		c.tell(s)
		if got := s.subject().Retries(&s.History, "errors"); !reflect.DeepEqual(*got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, *got, c.want)
		}
	}
}

func TestShieldedRetries(t *testing.T) {
	s := newStory(http.MethodGet)
	s.phase("first", 3000)
	s.failing(3000, 1, 102, 303)
	s.healthy(3010)
	s.phase("second", 3020)
	s.healthy(3110)
	s.healthy(3310)
	if got := s.subject().ShieldedRetries(&s.History, "first"); got == nil || got.Attempts != 3 || got.AtLeast {
		t.Errorf("got %+v, want 3 attempts", got)
	}
	s.goodCall(3304)
	if got := s.subject().ShieldedRetries(&s.History, "first"); got != nil {
		t.Errorf("an attempt slipped past the fault, and yet got %+v", got)
	}
}

func TestRecovered(t *testing.T) {
	s := newStory(http.MethodGet)
	s.phase("recovery", 3000)
	s.healthy(3000)
	s.refused(3050, 3500, 50) // A fallback's 200 is not recovery.
	s.healthy(3600)
	s.healthy(3650)
	if _, recovered := s.subject().Recovered(&s.History, "recovery", 3); recovered {
		t.Error("recovered after two healthy requests in a row")
	}
	s.healthy(3700)
	if after, recovered := s.subject().Recovered(&s.History, "recovery", 3); !recovered || after != at(600) {
		t.Errorf("got %v, %v; want 600ms", after, recovered)
	}
}
