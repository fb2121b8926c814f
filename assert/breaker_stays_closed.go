package assert

import (
	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// BreakerStaysClosed holds when calls keep flowing.
type BreakerStaysClosed struct {
	Calls `yaml:",inline"`
}

func (*BreakerStaysClosed) name() string { return "breaker_stays_closed" }

func (*BreakerStaysClosed) traits() traits { return traits{longRun: inEveryPart} }

func (c *BreakerStaysClosed) judge(ev *evaluation) finding {
	return ev.perBreaker(c.Calls, c.judgeBreaker)
}

func (c *BreakerStaysClosed) judgeBreaker(ev *evaluation, b *facts.Breaker) finding {
	signs, lag := b.Signs(ev.window), ev.outage()
	share, flowing := b.Flowing(ev.window)
	ev.count("requests", signs.Seen())
	ev.measureRatio("call_share", share)
	var doubt finding
	for _, period := range b.QuietPeriods(ev.window) {
		ev.citeRequests(period.First, period.Before)
		ev.citeSpan(period.Span)
		paused := "After " + ev.since(period.From) + ", " + format.Count(period.Quiet, "request") + " in a row made no call to " + c.Proxy
		switch {
		case period.Open():
			return ev.excuse(lag, fail("%s. Its breaker seems to count answers that are no failure, or to be shared with another dependency.", paused))
		case period.Long:
			return ev.excuse(lag, fail("%s, while earlier calls were under way. Its breaker opened, or its pool is full.", paused))
		case !doubt.decided():
			doubt = ev.excuse(lag, inconclusive("%s, which may be a breaker with a short cooldown. Raise the rate to tell.", paused))
		}
	}
	requests := format.Count(signs.Seen(), "request")
	seen := format.Percent(share) + " of " + requests + " called " + c.Proxy + ", against " + format.Percent(b.Usual.Share()) + " in the baseline"
	switch {
	case signs.Seen() < b.Needed:
		return inconclusive("Only %s came in this phase, and it takes %d to show that calls keep flowing. Raise the rate or lengthen the phase.", requests, b.Needed)
	case !flowing && signs[facts.Lost] > signs[facts.Quiet]:
		return ev.provisional(fail("Only %s, and %d got no answer. The target seems to be down or stuck.", seen, signs[facts.Lost]))
	case !flowing:
		return ev.provisional(ev.excuse(lag, fail("Only %s. A breaker may be opening briefly, or requests wait for something else.", seen)))
	}
	return worst(pass("Calls kept flowing: %s.", seen), doubt, ev.otherTraffic(b.Dependency, ev.Select(c.Traffic...)))
}
