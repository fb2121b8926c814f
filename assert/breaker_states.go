package assert

import (
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
)

// BreakerState is the state of a circuit breaker, as seen from outside.
type BreakerState string

// The states of a breaker.
const (
	BreakerClosed   BreakerState = "closed"
	BreakerOpen     BreakerState = "open"
	BreakerHalfOpen BreakerState = "half-open"
)

// BreakerSpan is a time in which a breaker seemed to be in one state.
type BreakerSpan struct {
	history.Span
	State BreakerState
}

// BreakerStates infers the states of the breaker that guards the calls through a proxy. It returns none if no
// breaker was seen to open.
func BreakerStates(h *history.History, proxy string) []BreakerSpan {
	return breakerStates(facts.Read(h), proxy)
}

func breakerStates(run *facts.Run, proxy string) []BreakerSpan {
	d := run.Dependency(facts.Selection{Proxy: proxy})
	if d.Inbound || d.Pooled() {
		return nil
	}
	b := d.Breaker(run.Select())
	periods := b.OpenPeriods()
	if len(periods) == 0 || !d.Troubled(facts.Span{From: run.Baseline.To, To: periods[0].From}) {
		return nil
	}
	var states []BreakerSpan
	now := run.Baseline.From
	until := func(end history.Time, state BreakerState) {
		if end > now {
			states, now = append(states, BreakerSpan{history.Span{Start: now, End: end}, state}), end
		}
	}
	for _, p := range periods {
		until(p.Opened, BreakerClosed)
		until(max(p.To, p.HalfOpen.From), BreakerOpen)
		if p.Probe != nil && b.Signs(p.HalfOpen)[facts.Called] < b.Needed {
			until(p.HalfOpen.To, BreakerHalfOpen)
		}
	}
	until(run.Close(run.Phases[len(run.Phases)-1].Span).To, BreakerClosed)
	return states
}
