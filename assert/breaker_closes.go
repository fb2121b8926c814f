package assert

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// BreakerCloses holds when the breaker was open as the previous phase ended, and calls are back at the baseline's share.
type BreakerCloses struct {
	Calls  `yaml:",inline"`
	Within time.Duration `yaml:"within" chaos:"positive" doc:"It must close within this time from the start of the phase; by default, within the phase."`
}

func (*BreakerCloses) name() string { return "breaker_closes" }

func (*BreakerCloses) traits() traits { return traits{looksBack: true, longRun: fromSomePartOn} }

func (c *BreakerCloses) judge(ev *evaluation) finding { return ev.perBreaker(c.Calls, c.judgeBreaker) }

// judgeBreaker needs no look at each worker: one that stays open keeps its share of the requests from calling.
func (c *BreakerCloses) judgeBreaker(ev *evaluation, b *facts.Breaker) finding {
	wasOpen := func(b *facts.Breaker) bool { return b.OpenAt(ev.span.From) }
	if !wasOpen(b) && !slices.ContainsFunc(b.Workers(), wasOpen) {
		return inconclusive("The breaker on %s was not seen to be open as the previous phase ended, so there was nothing to close. Check breaker_opens in that phase.", c.Proxy)
	}
	claim := staysGood{
		needed: b.Needed, within: c.Within, figure: "closed_after",
		tolerance: facts.Tolerance{Share: 1 - b.Usual.Share(), Sample: b.Usual.Requests},
		reached:   "Calls to " + c.Proxy + " were back at the baseline's share", lacking: "The breaker on " + c.Proxy + " had not closed for good",
		flaw: func(request *facts.Request) string {
			return "made no call and " + whatCameOf(request) + ". " + c.cause(ev, b)
		},
	}
	open := slices.DeleteFunc(b.QuietPeriods(facts.Span{From: ev.Baseline.To, To: ev.window.To}), func(p facts.QuietPeriod) bool { return !p.Room && !p.Long })
	for _, step := range b.Steps(ev.window) {
		for len(open) > 0 && open[0].To <= step.Sent {
			open = open[1:]
		}
		switch {
		case step.Sign == facts.Unseen:
		case step.Sign == facts.Called:
			claim.add(step.Request, facts.Good)
		case len(open) > 0 && open[0].Has(step.Sent):
			claim.add(step.Request, facts.Bad)
		default:
			claim.add(step.Request, facts.Off)
		}
	}
	f, closed := claim.judge(ev)
	if f.verdict != Pass {
		return f
	}
	share, flowing := b.Flowing(closed)
	ev.measureRatio("call_share", share)
	if !flowing {
		return ev.provisional(fail("Only %s of the requests called %s again, against %s in the baseline. The breaker of some worker may still be open.",
			format.Percent(share), c.Proxy, format.Percent(b.Usual.Share())))
	}
	return worst(f, ev.otherTraffic(b.Dependency, ev.Select(c.Traffic...)))
}

func (c *BreakerCloses) cause(ev *evaluation, b *facts.Breaker) string {
	calls := slices.Collect(b.MadeFor(ev.span, b.Chosen))
	switch {
	case len(calls) == 0:
		return "No call was made in this phase: the cooldown is longer, or a bug has stopped calls for good."
	case !slices.ContainsFunc(calls, func(call *facts.Call) bool { return call.Succeeded }):
		return "None of its probes succeeded."
	}
	return "Its cooldown may be longer than that, or it opened again."
}
