package assert

import (
	"slices"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

func failsSlowly(v visit) {
	v.errs(ms, 160*ms, 503)
	v.answer(161*ms, 502, "failed")
}

// probesAt is a target whose breaker opens after five requests, and lets those with these numbers through.
func probesAt(call func(visit), numbers ...int) func(visit) {
	return func(v visit) {
		if v.n < 5 || slices.Contains(numbers, v.n) {
			call(v)
		} else {
			answersAtOnce(v)
		}
	}
}

func TestBreakerProbes(t *testing.T) {
	wantEach(t, &BreakerProbes{Calls: toDB, Max: 1, Cooldown: time.Second}, under("error", 4*time.Second, pace), map[string]outcome{
		"one at a time":       {probesAt(failsSlowly, 25, 49), Pass, "Half-open 2 times"},
		"quick probes":        {probesAt(failsFast, 25, 46), Pass, "slow the calls"},
		"two at once":         {probesAt(failsSlowly, 25, 26), Fail, "let 2 calls through at once"},
		"too soon":            {probesAt(failsSlowly, 20), Fail, "791ms after"},
		"too soon after one":  {probesAt(failsSlowly, 25, 46), Fail, "891ms after"},
		"a brief second time": {probesAt(failsFast, 25, 31), Fail, "Its cooldown is too short"},
		"several quick ones":  {probesAt(failsFast, 25, 26, 27), Inconclusive, "Add latency"},
		"no probe":            {probesAt(failsFast), Inconclusive, "no probe came"},
		"no breaker":          {failsFast, Inconclusive, "No breaker"},
	})
}

func TestAProbeAtTheEndOfTheOutageIsLeftOut(t *testing.T) {
	withAndWithoutIDs(t, func(t *testing.T, s *story) {
		s.phase("outage", 2460*ms, "error").every(pace, func(v visit) {
			if v.n == 49 {
				v.call(ms, 60*ms, 200)
				v.answer(61*ms, 200, "done")
			} else {
				probesAt(failsSlowly, 25)(v)
			}
		})
		s.phase("recovery", time.Second).every(pace, func(v visit) {
			v.call(10*ms, 12*ms, 200)
			v.answer(58*ms, 200, "done")
		})
		report := Judge(&s.History, []Expectation{{Phase: "outage", Check: &BreakerProbes{Calls: toDB, Max: 1}}})
		wantResult(t, report.Results[0], Pass, "Half-open 1 time")
	})
}

func TestBreakerStates(t *testing.T) {
	s := newStory().phase("outage", 2*time.Second, "error").every(pace, probesAt(failsSlowly, 25))
	start := s.last().Start
	s.phase("recovery", 2*time.Second).every(pace, firstThen(10, answersAtOnce, visit.succeeds))
	span := func(from, to time.Duration) history.Span { return history.Span{Start: start + from, End: start + to} }
	want := []BreakerSpan{
		{span(-time.Second, 210*ms), BreakerClosed}, {span(210*ms, 1251*ms), BreakerOpen}, {span(1251*ms, 1410*ms), BreakerHalfOpen},
		{span(1410*ms, 2501*ms), BreakerOpen}, {span(2501*ms, 2501*ms+1), BreakerHalfOpen}, {span(2501*ms+1, 4*time.Second), BreakerClosed},
	}
	if got := BreakerStates(&s.History, "db"); !slices.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
	s = newStory().phase("outage", 2*time.Second, "error").every(pace, failsFast)
	if got := BreakerStates(&s.History, "db"); got != nil {
		t.Errorf("a target without a breaker has the states %v", got)
	}
}
