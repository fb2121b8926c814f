package assert

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/internal/breaker"
	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// BreakerOpens holds when a run of requests makes no call, waits on none and is answered fast.
type BreakerOpens struct {
	Calls    `yaml:",inline"`
	Within   time.Duration `yaml:"within" chaos:"positive" doc:"It must open within this time from the start of the phase; by default, within the phase."`
	MaxCalls int           `yaml:"max_calls" chaos:"positive" doc:"At most this many calls may be made from the start of the phase until it opens."`
}

func (*BreakerOpens) name() string { return "breaker_opens" }

// flow marks the chosen requests, and objects if the baseline does not show what calling looks like.
func (q *inquiry) flow(lane *timeline.Lane, traffic []string) (*breaker.Flow, finding) {
	flow := breaker.NewFlow(lane, q.Select(traffic...))
	switch habit := flow.Habit; {
	case habit.Touched == 0:
		return flow, unsure("No request called %s in the baseline either, so the absence of calls shows nothing. The answers may be cached, the calls made in the background, or the proxy bypassed.", lane.Proxy.Name)
	case habit.Touched < 3:
		return flow, unsure("Only %d of %s called %s in the baseline, too few to tell an open breaker from a cache. Lengthen the baseline, or send requests that miss the cache.",
			habit.Touched, say.Count(habit.Requests, "request"), lane.Proxy.Name)
	}
	return flow, finding{}
}

func (c *BreakerOpens) judge(q *inquiry) finding { return q.perReplica(c.Calls, c.judgeLane) }

func (c *BreakerOpens) judgeLane(q *inquiry, lane *timeline.Lane) finding {
	flow, objection := q.flow(lane, c.Traffic)
	if objection.decided() {
		return objection
	}
	lulls := flow.Lulls(q.window)
	if i := slices.IndexFunc(lulls, breaker.Lull.Open); i >= 0 {
		return c.opened(q, flow, lulls[i], lulls[:i])
	}
	q.count("calls", flow.Attempts(q.window, flow.Chosen))
	if len(q.Deaths) > 0 && q.Deaths[0].At >= q.span.From && q.Deaths[0].At <= q.span.To+timeline.Reaction {
		return fail("Calls to %s stopped because %s died after %s, not because a breaker opened.", c.Proxy, q.Deaths[0].Service, q.since(q.Deaths[0].At))
	}
	return q.atEnd(c.unproven(q, flow, lulls))
}

func (c *BreakerOpens) opened(q *inquiry, flow *breaker.Flow, lull breaker.Lull, shorter []breaker.Lull) finding {
	at, deadline := max(q.Requests[lull.First].Due, q.span.From), q.deadline(c.Within)
	before := timeline.Span{From: q.span.From, To: lull.From}
	calls := flow.Attempts(before, flow.Chosen)
	q.measureTime("opened_after", at-q.span.From)
	q.count("calls", calls)
	q.count("requests_without_call", lull.Quiet)
	q.citeRequests(lull.Before, lull.First)
	q.citeSpan(lull.Span)
	opened := fmt.Sprintf("The breaker opened after %s and %s to %s", q.since(at), say.Count(calls, "call"), c.Proxy)
	var f finding
	switch {
	case !flow.Provoked(timeline.Span{From: min(q.Baseline.To, q.span.From), To: lull.From}):
		return unsure("Calls to %s stopped after %s although none had failed, so a cache is more likely than a breaker.", c.Proxy, q.since(at))
	case at > deadline:
		f = q.late(at, deadline, "%s, but should have within %s. Its threshold or its window may be too large for this rate.", opened, q.since(deadline))
	case c.MaxCalls > 0 && calls > c.MaxCalls:
		f = fail("%s, but should have after at most %d. Its threshold may be too high, or calls take long to fail.", opened, c.MaxCalls)
		// The requests that a stall holds back go out together, before any of them can fail.
		if lag := q.Stalled(before); float64(calls-c.MaxCalls) <= math.Ceil(float64(calls)*float64(lag)/float64(before.Length())) {
			f = q.stalled(lag, f)
		}
	default:
		return pass("%s; then %s in a row made no call and were answered fast.", opened, say.Count(lull.Quiet, "request"))
	}
	if i := slices.IndexFunc(shorter, func(l breaker.Lull) bool { return l.Room && l.From <= deadline }); i >= 0 && f.verdict == Fail {
		return brief(q, flow, shorter[i])
	}
	return f
}

// brief is the finding for a lull that may be a breaker, but is too short to prove one.
func brief(q *inquiry, flow *breaker.Flow, lull breaker.Lull) finding {
	return unsure("After %s, %s in a row made no call to %s, but it takes %d to show an open breaker. Raise the rate or lengthen the phase.",
		q.since(lull.From), say.Count(lull.Quiet, "request"), flow.Proxy.Name, flow.Habit.Needed)
}

// unproven explains why no open breaker was seen.
func (c *BreakerOpens) unproven(q *inquiry, flow *breaker.Flow, lulls []breaker.Lull) finding {
	deadline := min(q.deadline(c.Within), q.span.To)
	for _, lull := range lulls {
		if lull.From > deadline {
			break
		}
		if lull.Long && lull.Abandoned {
			q.citeSpan(lull.Span)
			return unsure("After %s, %s in a row made no call to %s, but the abandoned calls stayed connected and no later call was made: an open breaker and a full pool look alike. Use an error: fault, or lengthen the phase beyond the cooldown.",
				q.since(lull.From), say.Count(lull.Quiet, "request"), c.Proxy)
		}
		if lull.Room && lull.Quiet >= lull.Slow || !lull.Long && lull.Next == timeline.None && lull.To >= q.window.To-timeline.Reaction {
			return brief(q, flow, lull)
		}
	}
	tally := flow.Tally(q.window)
	all := tally[breaker.Called] + tally[breaker.Quiet] + tally[breaker.Slow] + tally[breaker.Lost]
	q.count("requests", all)
	none := "No breaker opened within " + q.since(deadline)
	switch crowded := slices.IndexFunc(lulls, func(l breaker.Lull) bool { return !l.Room }); {
	case tally[breaker.Lost] > tally[breaker.Called]:
		return fail("%s: calls to %s stopped, but %d of %s got no answer. The target seems to be down or stuck.", none, c.Proxy, tally[breaker.Lost], say.Count(all, "request"))
	case all+tally[breaker.Unseen] < flow.Habit.Needed+1:
		return unsure("Only %s came in this phase, and it takes %d without a call to show an open breaker. Raise the rate or lengthen the phase.", say.Count(all, "request"), flow.Habit.Needed)
	case !flow.Provoked(q.span):
		return unsure("No call to %s failed or was slowed in this phase, so a breaker had no reason to open.", c.Proxy)
	case crowded >= 0 && lulls[crowded].Quiet >= lulls[crowded].Slow:
		q.citeSpan(lulls[crowded].Span)
		return fail("%s: calls to %s paused only while earlier ones were still waiting. That is a full pool or a bulkhead, not a breaker.", none, c.Proxy)
	case tally[breaker.Slow]+tally[breaker.Unseen] > tally[breaker.Called]:
		return fail("%s: only %d of %s called %s, but the others were not answered fast. They seem to queue for a full pool.",
			none, tally[breaker.Called], say.Count(all+tally[breaker.Unseen], "request"), c.Proxy)
	}
	f := fail("%s: %d of %s still called %s. The target seems to have no breaker on this call, or one that does not count this kind of failure or needs more of them.",
		none, tally[breaker.Called], say.Count(all, "request"), c.Proxy)
	if lag := q.Stalled(q.window); lag > q.window.Length()/4 {
		return q.stalled(lag, f)
	}
	return f
}
