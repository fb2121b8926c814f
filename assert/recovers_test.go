package assert

import (
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

// everyNth treats every nth request in one way, and lets the others succeed.
func everyNth(n int, odd func(visit)) func(visit) {
	return func(v visit) { firstThen(v.n+v.n%n/(n-1), odd, visit.succeeds)(v) }
}

func doneAfter(d time.Duration) func(visit) { return func(v visit) { v.answer(d, 200, "done") } }

func TestRecovers(t *testing.T) {
	play := recoversFrom("error", failsFast)
	wantEach(t, &Recovers{Within: time.Second}, play, map[string]outcome{
		"after 500ms":           {firstThen(10, answersAtOnce, visit.succeeds), Pass, "after 500ms"},
		"slow for 500ms":        {firstThen(10, doneAfter(300*ms), visit.succeeds), Pass, "after 500ms"},
		"a hiccup":              {firstThen(40, visit.succeeds, firstThen(43, doneAfter(100*ms), visit.succeeds)), Pass, "after 0ms"},
		"too late":              {firstThen(30, failsFast, visit.succeeds), Fail, "due after 1.45s got 502"},
		"stuck on the fallback": {answersAtOnce, Fail, `"queued", unlike the baseline`},
		"still slow":            {doneAfter(200 * ms), Fail, "took 200ms"},
		"one in four is slow":   {everyNth(4, doneAfter(200*ms)), Fail, "took 200ms"},
		"a relapse":             {firstThen(40, visit.succeeds, firstThen(41, failsFast, visit.succeeds)), Fail, "due after 2s"},
		"one is very slow":      {firstThen(25, visit.succeeds, firstThen(26, doneAfter(1500*ms), visit.succeeds)), Fail, "took 1.5s"},
		"no answers":            {func(v visit) { v.end(10*time.Second, history.TimedOut, history.Response{}) }, Fail, "no answer"},
	})
	wantEach(t, &Recovers{}, play, map[string]outcome{
		"errors keep coming": {everyNth(16, failsFast), Fail, "for good"},
		"at the last moment": {firstThen(55, failsFast, visit.succeeds), Inconclusive, "Lengthen the phase"},
	})
}

func TestRecoversNeedsADisturbanceAndABaseline(t *testing.T) {
	newStory().want(t, &Recovers{}, Inconclusive, "nothing to recover from")
	s := emptyStory().phase("healthy", 2*pace).every(pace, visit.succeeds)
	recoversFrom("error", failsFast)(s, visit.succeeds)
	s.want(t, &Recovers{}, Inconclusive, "only 2 requests")
}

func TestARelapseDuringAStallIsNotTheTargets(t *testing.T) {
	s := newStory()
	recoversFrom("error", failsFast)(s, firstThen(40, visit.succeeds, firstThen(41, failsFast, visit.succeeds)))
	wantFigure(t, s.stall(1600*ms, 2*time.Second).want(t, &Recovers{Within: time.Second}, Inconclusive), "runner_lag_ms", 400)
}

func TestASlowAnswerDoesNotUnsettleAPhaseThatEndedForPassing(t *testing.T) {
	play := func(last func(visit), settled bool) *story {
		s := newStory().phase("outage", time.Second, "error").phase("recovery", 1100*ms)
		s.every(pace, firstThen(21, everyNth(5, doneAfter(100*ms)), last))
		if settled {
			s.last().Settled = s.at(1060 * ms)
		}
		return s
	}
	play(doneAfter(100*ms), false).want(t, &Recovers{}, Fail)
	play(doneAfter(100*ms), true).want(t, &Recovers{}, Pass)
	play(func(v visit) { v.answer(30*ms, 500, "failed") }, true).want(t, &Recovers{}, Fail)
}
