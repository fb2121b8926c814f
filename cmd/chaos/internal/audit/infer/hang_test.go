package infer

import (
	"net/http"
	"testing"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/audit"
)

func TestFirstWait(t *testing.T) {
	for name, c := range map[string]struct {
		tell func(*story)
		want audit.Timeout
	}{
		"hangs up and tries again": {func(s *story) {
			s.call(3001, 3301, history.CallerLeft)
			s.call(3400, 3700, history.CallerLeft)
			s.request(3000, 3702, 502, "")
		}, audit.Timeout{Seen: true, After: millis(300), Released: true}},
		"answers and leaves the call open": {func(s *story) {
			s.call(3001, 0, history.CallOpen)
			s.request(3000, 3301, 200, "")
		}, audit.Timeout{Seen: true, After: millis(300)}},
		"tries again and leaves the call open": {func(s *story) {
			s.call(3001, 0, history.CallOpen)
			s.call(3301, 0, history.CallOpen)
			s.request(3000, 3602, 502, "")
		}, audit.Timeout{Seen: true, After: millis(300)}},
		"the traffic's own timeout frees the call": {func(s *story) {
			s.call(3001, 5002, history.CallerLeft)
			s.request(3000, 5001, 0, "").Outcome = history.TimedOut
		}, audit.Timeout{After: millis(2000)}},
		"the traffic gives up during a later attempt": {func(s *story) {
			s.call(3001, 4501, history.CallerLeft)
			s.call(4502, 0, history.CallOpen)
			s.request(3000, 5000, 0, "").Outcome = history.TimedOut
		}, audit.Timeout{Seen: true, After: millis(1500), Released: true}},
		"an answer that never waited is no timeout": {func(s *story) {
			s.call(3001, 0, history.CallOpen)
			s.request(3000, 3004, 200, "")
			s.End = at(6001)
		}, audit.Timeout{After: millis(3000), Detached: true}},
		"a pooled connection waits from when it is held": {func(s *story) {
			s.Proxies[0].TCP = true
			s.call(10, 3252, history.CallerLeft).Trouble.Holds = []history.Hold{{Span: history.Span{Start: at(3002)}}}
			s.request(3000, 3255, 200, "")
		}, audit.Timeout{Seen: true, After: millis(250), Released: true}},
	} {
		s := newStory(http.MethodGet)
		s.phase("hang", 3000)
		c.tell(s)
		c.want.Samples = 1
		if got := s.subject().FirstWait(&s.History, "hang"); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestCrowdIgnoresCallsThatTakeTheRoomOfOthers(t *testing.T) {
	s := newStory(http.MethodGet)
	s.phase("burst", 3000)
	for range 3 {
		s.request(3000, 3400, 502, "")
		s.call(3001, 3305, history.CallerLeft)
	}
	s.request(3000, 3002, 503, "")
	s.request(3000, 3700, 502, "")
	s.call(3302, 3602, history.CallerLeft) // It began before the proxy noticed that the first had gone.
	got, settled := s.subject().Crowd(&s.History, "burst", 5, at(210))
	if want := (audit.Limit{Seen: true, Calls: 3, Sent: 5, Refused: 1}); got != want || !settled {
		t.Errorf("got %+v, %v; want %+v", got, settled, want)
	}
}

func TestLimitIsTheHighestCountThatCameTwice(t *testing.T) {
	var crowds []audit.Limit
	for _, step := range []struct {
		calls         int
		seen, settled bool
	}{{7, false, false}, {12, false, false}, {7, false, false}, {12, true, true}, {64, false, true}} {
		crowds = append(crowds, audit.Limit{Seen: step.calls < 64, Calls: step.calls, Sent: 64})
		if got, settled := Limit(crowds); got.Seen != step.seen || settled != step.settled {
			t.Errorf("after %+v: got %+v, settled %v", crowds, got, settled)
		}
	}
}

func TestRoundUp(t *testing.T) {
	for from, want := range map[int]int{1: 50, 100: 100, 101: 150, 951: 1000, 1001: 1500, 31_000: 35_000} {
		if got := RoundUp(at(from)); got != at(want) {
			t.Errorf("%dms gave %v, want %dms", from, got, want)
		}
	}
}
