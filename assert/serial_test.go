package assert

import (
	"slices"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

// repeatSerially adds a serial run of the last phase, whose fault has that effect.
func (s *story) repeatSerially(effect string, target func(visit)) *story {
	const gap = 500 * ms
	phases, repeated := len(s.Phases), s.last().Name
	s.phase("pause", time.Second).phase("streak", 10*gap).every(gap, visit.succeeds)
	healthy := s.last().Span
	s.phase("again", 10*gap, effect).every(gap, target)
	s.SerialRuns = []history.SerialRun{{Name: "again", Phase: repeated, Start: healthy.Start, Healthy: healthy, Faulted: s.last().Span}}
	s.Phases = s.Phases[:phases]
	return s
}

func TestASerialRunSettlesWhatOverlappingRequestsLeaveOpen(t *testing.T) {
	// Every third request is a cache hit, so the average proves nothing.
	cached := func(target func(visit)) func(visit) {
		return func(v visit) {
			if v.n%3 == 0 {
				v.answer(ms, 200, "done")
			} else {
				target(v)
			}
		}
	}
	check := &Retries{Calls: toDB, MaxAttempts: 3, Backoff: true}
	expect := []Expectation{{Phase: "outage", Check: check}}
	for name, row := range map[string]outcome{
		"three attempts": {retriesAfter(70*ms, 140*ms), Pass, "With one request at a time: No request made more than 3"},
		"four attempts":  {retriesAfter(40*ms, 80*ms, 160*ms), Fail, "With one request at a time: A request made 4"},
		"no backoff":     {retriesAfter(70*ms, 70*ms), Fail, "do not grow"},
	} {
		t.Run(name, func(t *testing.T) {
			s := emptyStory().phase("healthy", time.Second).every(pace, cached(visit.succeeds))
			s.phase("outage", 2*time.Second, "error").every(pace, cached(row.target))
			if got := NeedSerialRun(&s.History, expect); !slices.Equal(got, []string{"outage"}) {
				t.Fatalf("the phases to repeat are %v", got)
			}
			result := s.repeatSerially("error", cached(row.target)).want(t, check, row.want, row.says)
			wantFigure(t, result, "serial_requests", 10)
			if got := NeedSerialRun(&s.History, expect); got != nil {
				t.Errorf("%v is still to be repeated", got)
			}
		})
	}
}

func TestASerialRunIsNoPartOfTheLoad(t *testing.T) {
	s := newStory().phase("outage", 2*time.Second, "error").every(pace, retriesAfter(70*ms, 140*ms))
	s.repeatSerially("error", failsFast)
	wantNoMention(t, s.want(t, &Retries{Calls: toDB, MaxAttempts: 2}, Fail, "should make at most 2"), "one request at a time")
	if requests := s.want(t, &Responses{}, Fail).Measured["requests"]; requests > 40 {
		t.Errorf("%v requests were counted, and the phase sent 40", requests)
	}
}

func TestASkippedSerialRunSaysWhy(t *testing.T) {
	s := newStory().phase("outage", 2*time.Second, "error").every(pace, retriesAfter(70*ms, 140*ms))
	s.SerialRuns = []history.SerialRun{{Phase: "outage", Start: s.End, Skipped: "the phase has actions"}}
	s.want(t, &Retries{Calls: toDB, MaxAttempts: 3}, Inconclusive, "because the phase has actions", "forward traceparent")
}
