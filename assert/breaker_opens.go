package assert

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// BreakerOpens holds when a run of requests makes no call, waits on none and is answered fast.
type BreakerOpens struct {
	Calls    `yaml:",inline"`
	Within   time.Duration `yaml:"within" chaos:"positive" doc:"It must open within this time from the start of the phase; by default, within the phase."`
	MaxCalls int           `yaml:"max_calls" chaos:"positive" doc:"At most this many calls may be made from the start of the phase until it opens."`
}

func (*BreakerOpens) name() string { return "breaker_opens" }

func (*BreakerOpens) traits() traits { return traits{longRun: inFirstPart} }

func (c *BreakerOpens) judge(ev *evaluation) finding {
	return ev.perBreaker(c.Calls, orEachWorker(c.judgeBreaker))
}

func (c *BreakerOpens) judgeBreaker(ev *evaluation, b *facts.Breaker) finding {
	periods := b.QuietPeriods(ev.window)
	if i := slices.IndexFunc(periods, facts.QuietPeriod.Open); i >= 0 {
		return c.opened(ev, b, periods[i], periods[:i])
	}
	ev.count("calls", b.CountCalls(ev.window, b.Chosen))
	if len(ev.Deaths) > 0 && ev.Deaths[0].At >= ev.span.From && ev.Deaths[0].At <= ev.span.To+facts.ReactionTime {
		return fail("Calls to %s stopped because %s died after %s, not because a breaker opened.", c.Proxy, ev.Deaths[0].Service, ev.since(ev.Deaths[0].At))
	}
	deadline := min(ev.deadline(c.Within), ev.span.To)
	return ev.provisional(cmp.Or(c.mayHaveOpened(ev, b, periods, deadline), c.stayedClosed(ev, b, periods, deadline)))
}

func (c *BreakerOpens) opened(ev *evaluation, b *facts.Breaker, open facts.QuietPeriod, shorter []facts.QuietPeriod) finding {
	at, deadline := max(open.First.Due, ev.span.From), ev.deadline(c.Within)
	before := facts.Span{From: ev.span.From, To: open.From}
	calls := b.CountCalls(before, b.Chosen)
	ev.measureTime("opened_after", at-ev.span.From)
	ev.count("calls", calls)
	ev.count("requests_without_call", open.Quiet)
	ev.citeRequests(open.First, open.Before)
	ev.citeSpan(open.Span)
	stopped := fmt.Sprintf("Calls to %s stopped after %s and %s", c.Proxy, ev.since(at), format.Count(calls, "call"))
	var f finding
	switch {
	case !b.Troubled(ev.sinceBaseline(open.From)):
		return inconclusive("Calls to %s stopped after %s although none had failed, so a cache is more likely than a breaker.", c.Proxy, ev.since(at))
	case at > deadline:
		f = ev.late(at, deadline, "%s, but should have within %s. The breaker's threshold or its window may be too large for this rate.", stopped, ev.since(deadline))
	case c.MaxCalls > 0 && calls > c.MaxCalls:
		f = fail("%s, but should have after at most %d. The breaker's threshold may be too high, or calls take long to fail.", stopped, c.MaxCalls)
		// The requests that a stall holds back go out together, before any of them can fail.
		if lag := ev.RunnerStalled(before); float64(calls-c.MaxCalls) <= math.Ceil(float64(calls)*float64(lag)/float64(before.Length())) {
			f = ev.excuse(lag, f)
		}
	default:
		return pass("%s; then %s in a row made no call and were answered fast. %s", stopped, format.Count(open.Quiet, "request"), laterCall(ev, b, open))
	}
	if i := slices.IndexFunc(shorter, func(p facts.QuietPeriod) bool { return p.Room && p.From <= deadline }); i >= 0 && f.verdict == Fail {
		return tooBrief(ev, b, shorter[i])
	}
	return f
}

// laterCall tells whether calls came back. A bug can stop them too, but only a breaker tries again.
func laterCall(ev *evaluation, b *facts.Breaker, open facts.QuietPeriod) string {
	for call := range b.MadeFor(facts.Since(open.Last.End), b.Chosen) {
		return "A call came again after " + ev.since(call.From) + ", as from a breaker."
	}
	return "No later call showed it to be a breaker, and not a bug that stops calls for good; breaker_closes tells them apart."
}

// tooBrief tells what keeps a quiet period from proving a breaker.
func tooBrief(ev *evaluation, b *facts.Breaker, p facts.QuietPeriod) finding {
	ev.citeSpan(p.Span)
	seen := fmt.Sprintf("After %s, %s in a row made no call to %s", ev.since(p.From), format.Count(p.Quiet+p.Slow, "request"), b.Name)
	switch {
	case p.Quiet+p.Slow < b.Needed:
		return inconclusive("%s, but it takes %d to show an open breaker. Raise the rate or lengthen the phase.", seen, b.Needed)
	case p.Last.Sent-p.From < b.NeededFor:
		return inconclusive("%s, but only for %s. Requests went without calls in the baseline too, so it takes %s to show an open breaker. Lengthen the phase, or send requests that miss the cache.",
			seen, format.Duration(p.Length()), format.Duration(b.NeededFor))
	}
	return inconclusive("%s, but %d of them took longer than in the baseline. An open breaker answers at once, so they may have waited for something else.", seen, p.Slow)
}

// mayHaveOpened objects if calls paused in time, in a way that neither proves a breaker nor rules one out.
func (c *BreakerOpens) mayHaveOpened(ev *evaluation, b *facts.Breaker, periods []facts.QuietPeriod, deadline history.Time) finding {
	for _, p := range periods {
		cutByPhaseEnd := !p.Long && p.Next == nil && p.To >= ev.window.To-facts.ReactionTime
		switch {
		case p.From > deadline:
		case p.Long && p.Abandoned:
			ev.citeSpan(p.Span)
			return inconclusive("After %s, %s in a row made no call to %s, but the abandoned calls stayed connected and no later call was made: an open breaker and a full pool look alike. Use an error: fault, or lengthen the phase beyond the cooldown.",
				ev.since(p.From), format.Count(p.Quiet, "request"), c.Proxy)
		case p.Room && p.Quiet >= p.Slow, cutByPhaseEnd:
			return tooBrief(ev, b, p)
		}
	}
	return finding{}
}

// stayedClosed tells what happened in place of an open breaker.
func (c *BreakerOpens) stayedClosed(ev *evaluation, b *facts.Breaker, periods []facts.QuietPeriod, deadline history.Time) finding {
	signs, none := b.Signs(ev.window), "No breaker opened within "+ev.since(deadline)
	called, all := signs[facts.Called], signs.Seen()
	ev.count("requests", all)
	switch crowded := slices.IndexFunc(periods, func(p facts.QuietPeriod) bool { return !p.Room }); {
	case signs[facts.Lost] > called:
		return fail("%s: calls to %s stopped, but %d of %s got no answer. The target seems to be down or stuck.", none, c.Proxy, signs[facts.Lost], format.Count(all, "request"))
	case all+signs[facts.Unseen] <= b.Needed:
		return inconclusive("Only %s came in this phase, and it takes %d without a call, after one that failed, to show an open breaker. Raise the rate or lengthen the phase.", format.Count(all, "request"), b.Needed)
	case !b.Troubled(ev.span):
		return inconclusive("No call to %s failed or was slowed in this phase, so a breaker had no reason to open.", c.Proxy)
	case crowded >= 0 && periods[crowded].Quiet >= periods[crowded].Slow:
		ev.citeSpan(periods[crowded].Span)
		return fail("%s: calls to %s paused only while earlier ones were still waiting. That is a full pool or a bulkhead, not a breaker.", none, c.Proxy)
	case signs[facts.Slow]+signs[facts.Unseen] > called:
		return fail("%s: only %d of %s called %s, but the others were not answered fast. They seem to queue for a full pool.",
			none, called, format.Count(all+signs[facts.Unseen], "request"), c.Proxy)
	}
	f := fail("%s: %d of %s still called %s. The target seems to have no breaker on this call, or one that does not count this kind of failure or needs more of them.",
		none, called, format.Count(all, "request"), c.Proxy)
	// A breaker that lost a quarter of the phase may have been about to open.
	if lag := ev.RunnerStalled(ev.window); lag > ev.window.Length()/4 {
		return ev.excuse(lag, f)
	}
	return f
}
