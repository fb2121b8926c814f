package assert

import (
	"fmt"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// FailsOver holds when calls move from one proxy to another and requests succeed.
type FailsOver struct {
	From     string        `yaml:"from" chaos:"required,ref=proxy" doc:"The proxy of the instance that fails."`
	To       string        `yaml:"to" chaos:"required,ref=proxy" doc:"The proxy of the instance that takes over."`
	Within   time.Duration `yaml:"within" chaos:"positive" doc:"It must take over within this time from the start of the phase; by default, within the phase."`
	Match    *Match        `yaml:"match" doc:"Look only at the calls that match."`
	Requests `yaml:",inline"`
}

func (*FailsOver) name() string      { return "fails_over" }
func (c *FailsOver) subject() string { return c.From + " to " + c.To }

func (*FailsOver) traits() traits { return traits{longRun: fromSomePartOn} }

// Validate refuses a failover from a proxy to itself.
func (c *FailsOver) Validate() error {
	if c.From != "" && c.From == c.To {
		return fmt.Errorf("from and to are both %q; give each instance a proxy of its own", c.From)
	}
	return nil
}

func (c *FailsOver) judge(ev *evaluation) finding {
	// The calls that no longer reach the failed instance need no counting, so a fault may hide them.
	from, objection := ev.dependency(Calls{Proxy: c.From, Match: c.Match})
	to, other := ev.countable(Calls{Proxy: c.To, Match: c.Match})
	if objection := worst(objection, other); objection.decided() {
		return objection
	}
	chosen := ev.Select(c.Traffic...).And(from.Callers).And(to.Callers)
	switch {
	case from.Pooled() && ev.Used(c.From):
		return pooled(c.From)
	case from.CountAttempts(facts.Span{From: ev.Baseline.From, To: ev.span.From}, chosen) == 0:
		return inconclusive("No request called %s before this phase, so there was nothing to move to %s.", c.From, c.To)
	}
	usualFrom, usualTo := from.Usage(ev.Baseline, chosen), to.Usage(ev.Baseline, chosen)
	alwaysCalls := facts.Usage{Requests: usualFrom.Requests, Calling: usualFrom.Calling + usualTo.Calling}.AlwaysCalls()
	f, moved := c.grade(ev, from, to, chosen, alwaysCalls).judge(ev)
	if f.verdict != Pass {
		return f
	}
	ev.count("calls_from", from.CountAttempts(moved, chosen))
	ev.count("calls_to", to.CountAttempts(moved, chosen))
	now := to.Usage(moved, chosen)
	grew := now.Calling >= facts.MinCallers && now.Share() > usualTo.Share()+facts.Chance(usualTo.Share(), now.Requests, usualTo.Requests)/2
	if !alwaysCalls && !grew {
		return inconclusive("Requests succeed without %s, but %s of them called %s, against %s in the baseline. A cache, a fallback or a third instance may serve them; if not, lengthen the phases.",
			c.From, format.Percent(now.Share()), c.To, format.Percent(usualTo.Share()))
	}
	return f
}

// grade takes a request without any call for good, unless every healthy request calls.
func (c *FailsOver) grade(ev *evaluation, from, to *facts.Dependency, chosen facts.TrafficSet, alwaysCalls bool) *staysGood {
	requests := ev.endedOrOverdue(chosen)
	viaFrom, viaTo := servedVia(ev, from, requests), servedVia(ev, to, requests)
	claim := &staysGood{
		needed: facts.MinSample, within: c.Within, figure: "moved_after",
		reached: fmt.Sprintf("Requests were served through %s instead of %s", c.To, c.From),
		lacking: fmt.Sprintf("Calls had not moved from %s to %s for good", c.From, c.To),
		flaw: func(request *facts.Request) string {
			switch {
			case viaFrom[request] && !viaTo[request] && request.UsualStatus():
				return "was still served through " + c.From + "."
			case to.Called(request):
				return whatCameOf(request) + " without a successful call to " + c.To + ", which it seems to have tried."
			}
			return whatCameOf(request) + " without a successful call to " + c.To + ". The target may lack a health check, or not count this kind of failure."
		},
	}
	for _, request := range requests {
		switch {
		case ev.straddles(request) || !request.UsualStatus():
			claim.add(request, facts.Bad)
		case viaTo[request] && !viaFrom[request], !alwaysCalls && !from.Called(request):
			claim.add(request, facts.Good)
		default:
			claim.add(request, facts.Off)
		}
	}
	return claim
}

// servedVia marks those of the requests that had a successful call to the dependency.
func servedVia(ev *evaluation, d *facts.Dependency, requests []*facts.Request) map[*facts.Request]bool {
	successes, served := d.Successes(facts.Span{From: ev.window.From, To: ev.conditionsEnd}), map[*facts.Request]bool{}
	byEnd := slices.Clone(requests)
	facts.SortByEnd(byEnd)
	for _, request := range byEnd {
		if successes.Own(request) || successes.Claim(request) {
			served[request] = true
		}
	}
	return served
}
