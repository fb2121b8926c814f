package assert

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert/internal/breaker"
	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/steady"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// BreakerCloses holds when the breaker was open as the previous phase ended, and calls are back at the baseline's share.
type BreakerCloses struct {
	Calls  `yaml:",inline"`
	Within time.Duration `yaml:"within" chaos:"positive" doc:"It must close within this time from the start of the phase; by default, within the phase."`
}

func (*BreakerCloses) name() string { return "breaker_closes" }

func (c *BreakerCloses) judge(q *inquiry) finding { return q.perReplica(c.Calls, c.judgeLane) }

func (c *BreakerCloses) judgeLane(q *inquiry, lane *timeline.Lane) finding {
	flow, objection := q.flow(lane, c.Traffic)
	if objection.decided() {
		return objection
	}
	if !flow.OpenAt(q.span.From) {
		return unsure("The breaker on %s was not seen to be open as the previous phase ended, so there was nothing to close. Check breaker_opens in that phase.", c.Proxy)
	}
	back := comeback{
		needed: flow.Habit.Needed, within: c.Within, figure: "closed_after",
		tolerance: steady.Tolerance{Share: 1 - flow.Habit.Share(), Sample: flow.Habit.Requests},
		reached:   "Calls to " + c.Proxy + " were back at the baseline's share", lacking: "The breaker on " + c.Proxy + " had not closed for good",
		flaw:  func(request int32) string { return "made no call and " + q.got(request) },
		cause: "Its cooldown may be longer than that, or its probes may never succeed.",
	}
	lulls := slices.DeleteFunc(flow.Lulls(timeline.Span{From: q.Baseline.To, To: q.window.To}), func(l breaker.Lull) bool { return !l.Room && !l.Long })
	for request, mark := range flow.Steps(q.window) {
		for len(lulls) > 0 && lulls[0].To <= q.Sent(request) {
			lulls = lulls[1:]
		}
		switch {
		case mark == breaker.Unseen:
		case mark == breaker.Called:
			back.add(request, steady.Good)
		case len(lulls) > 0 && lulls[0].Has(q.Sent(request)):
			back.add(request, steady.Bad)
		default:
			back.add(request, steady.Off)
		}
	}
	f, closed := back.judge(q)
	if f.verdict != Pass {
		return f
	}
	share, flowing := flow.Flowing(closed)
	if q.measureRatio("call_share", share); !flowing {
		return q.atEnd(fail("Only %s of the requests called %s again, against %s in the baseline. %s", say.Percent(share), c.Proxy, say.Percent(flow.Habit.Share()), back.cause))
	}
	return worst(f, q.mingled(lane, c.Traffic))
}
