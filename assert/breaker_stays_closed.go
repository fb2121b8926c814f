package assert

import (
	"github.com/chaos/chaos/assert/internal/breaker"
	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// BreakerStaysClosed holds when calls keep flowing.
type BreakerStaysClosed struct {
	Calls `yaml:",inline"`
}

func (*BreakerStaysClosed) name() string { return "breaker_stays_closed" }

func (c *BreakerStaysClosed) judge(q *inquiry) finding { return q.perReplica(c.Calls, c.judgeLane) }

func (c *BreakerStaysClosed) judgeLane(q *inquiry, lane *timeline.Lane) finding {
	flow, objection := q.flow(lane, c.Traffic)
	if objection.decided() {
		return objection
	}
	tally := flow.Tally(q.window)
	all := tally[breaker.Called] + tally[breaker.Quiet] + tally[breaker.Slow] + tally[breaker.Lost]
	share, flowing := flow.Flowing(q.window)
	q.count("requests", all)
	q.measureRatio("call_share", share)
	// A long stall of the proxy is an outage, and may rightly open the breaker.
	lag := q.Stalled(q.window)
	if lag < timeline.Reaction {
		lag = 0
	}
	var doubt finding
	for _, lull := range flow.Lulls(q.window) {
		q.citeRequests(lull.Before, lull.First)
		q.citeSpan(lull.Span)
		paused := "After " + q.since(lull.From) + ", " + say.Count(lull.Quiet, "request") + " in a row made no call to " + c.Proxy
		switch {
		case lull.Open():
			return q.stalled(lag, fail("%s. Its breaker seems to count answers that are no failure, or to be shared with another dependency.", paused))
		case lull.Long:
			return q.stalled(lag, fail("%s, while earlier calls were under way. Its breaker opened, or its pool is full.", paused))
		case !doubt.decided():
			doubt = q.stalled(lag, unsure("%s, which may be a breaker with a short cooldown. Raise the rate to tell.", paused))
		}
	}
	measured := say.Percent(share) + " of " + say.Count(all, "request") + " called " + c.Proxy + ", against " + say.Percent(flow.Habit.Share()) + " in the baseline"
	switch mingled := q.mingled(lane, c.Traffic); {
	case all < flow.Habit.Needed:
		return unsure("Only %s came in this phase, and it takes %d to show that calls keep flowing. Raise the rate or lengthen the phase.", say.Count(all, "request"), flow.Habit.Needed)
	case !flowing && tally[breaker.Lost] > tally[breaker.Quiet]:
		return q.atEnd(fail("Only %s, and %d got no answer. The target seems to be down or stuck.", measured, tally[breaker.Lost]))
	case !flowing:
		return q.atEnd(q.stalled(lag, fail("Only %s. A breaker may be opening briefly, or requests wait for something else.", measured)))
	case doubt.decided() || mingled.decided():
		return worst(doubt, mingled)
	}
	return pass("Calls kept flowing: %s.", measured)
}
