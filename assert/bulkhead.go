package assert

import (
	"slices"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/breaker"
	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/stats"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// BulkheadHolds holds when demand went past the limit and calls in flight did not.
type BulkheadHolds struct {
	Calls         `yaml:",inline"`
	MaxConcurrent int `yaml:"max_concurrent" chaos:"required,positive" doc:"At most this many calls may be in flight at once, per replica."`
}

func (*BulkheadHolds) name() string { return "bulkhead_holds" }

func (c *BulkheadHolds) judge(q *inquiry) finding { return q.perReplica(c.Calls, c.judgeLane) }

func (c *BulkheadHolds) judgeLane(q *inquiry, lane *timeline.Lane) finding {
	var certain, possible timeline.Gauge
	for _, call := range lane.Work(timeline.Span{From: -timeline.Never, To: q.window.To}, q.Select(c.Traffic...)) {
		certain.Add(clip(lane.Occupied(call), q.window))
		possible.Add(clip(lane.CallSpan(call), q.window))
	}
	certain.Seal()
	possible.Seal()
	peak, at := certain.Peak(q.window)
	q.count("peak_concurrent", peak)
	if peak > 0 {
		q.citeSpan(timeline.Span{From: at, To: at + timeline.Reaction})
	}
	if peak > c.MaxConcurrent {
		if mingled := q.mingled(lane, c.Traffic); mingled.decided() {
			return mingled
		}
		return fail("%d calls to %s were in flight after %s, and at most %d should be. The target seems to have no limit or a higher one, or to leave abandoned calls connected.",
			peak, c.Proxy, q.since(at), c.MaxConcurrent)
	}
	flow, objection := q.flow(lane, c.Traffic)
	if objection.decided() {
		return objection
	}
	demand := c.demand(q, flow, &certain, peak)
	q.count("demand", demand)
	lag := q.Stalled(q.window)
	if over := possible.Above(c.MaxConcurrent, q.window); over > q.window.Length()/10 {
		return q.stalled(lag, unsure("More than %d calls to %s seemed to be in flight for %s in all, but each time too briefly to be sure. Make the calls slower.", c.MaxConcurrent, c.Proxy, say.Time(over)))
	}
	if demand <= c.MaxConcurrent {
		f := unsure("Requests were not seen to want more than %s to %s at once, so the limit of %d was not tested. Raise the rate or the latency, and keep the breaker closed.",
			say.Count(max(demand, 1), "call"), c.Proxy, c.MaxConcurrent)
		if lag < timeline.Reaction {
			return f
		}
		return q.stalled(lag, f)
	}
	return pass("Requests wanted %d calls to %s at once, and at most %d were in flight.", demand, c.Proxy, peak)
}

func clip(s, to timeline.Span) timeline.Span {
	return timeline.Span{From: max(s.From, to.From), To: min(s.To, to.To)}
}

// demand is the most calls that were wanted at once: those in flight, and one for each request that went without a
// call during the life of one of them.
func (c *BulkheadHolds) demand(q *inquiry, flow *breaker.Flow, inFlight *timeline.Gauge, peak int) int {
	var sent, begun timeline.Moments
	for request := range flow.Steps(q.window) {
		if q.Requests[request].Outcome != history.Failed {
			sent = append(sent, q.Sent(request))
		}
	}
	for _, call := range flow.Work(q.window, flow.Chosen) {
		begun = append(begun, call.Start)
	}
	demand, share := peak, flow.Habit.Share()
	watched := timeline.Span{From: q.window.From, To: c.breakerFreeUntil(q, flow, peak)}
	for _, call := range flow.Work(timeline.Span{From: -timeline.Never, To: watched.To}, flow.Chosen) {
		life := clip(flow.Occupied(call), watched)
		// The last requests have not had the time to call.
		came := sent.In(timeline.Span{From: life.From, To: life.To - 2*flow.Lead() - timeline.Reaction - q.Stalled(life)})
		if came > 0 {
			wanted := int(float64(came) * (share - stats.Chance(share, came, flow.Habit.Requests)))
			demand = max(demand, inFlight.At(life.To-1)+wanted-begun.In(timeline.Span{From: life.From + 1, To: life.To}))
		}
	}
	return demand
}

// breakerFreeUntil is how long a breaker cannot be what keeps requests from calling.
func (c *BulkheadHolds) breakerFreeUntil(q *inquiry, flow *breaker.Flow, peak int) timeline.Time {
	since, until := timeline.Span{From: q.Baseline.To, To: q.window.To}, q.window.To
	if !slices.ContainsFunc(flow.Lulls(since), func(l breaker.Lull) bool {
		return l.To >= q.window.From && (l.Open() || peak < c.MaxConcurrent)
	}) {
		return until
	}
	if flow.OpenAt(q.window.From) {
		return q.window.From
	}
	for _, call := range flow.Work(q.window, flow.Callers) {
		if flow.Troubled(call) {
			until = min(until, flow.CallSpan(call).To)
		}
	}
	return until
}
