package assert

import (
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/breaker"
	"github.com/chaos/chaos/assert/internal/timeline"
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
	run := timeline.New(h)
	lane := run.Lane(proxy, "", timeline.Filter{})
	if lane.Proxy.Inbound || lane.Pooled() {
		return nil
	}
	flow := breaker.NewFlow(lane, run.Select())
	openings := flow.Openings()
	if len(openings) == 0 || !lane.Provoked(timeline.Span{From: run.Baseline.To, To: openings[0].From}) {
		return nil
	}
	var states []BreakerSpan
	now := run.Baseline.From
	until := func(end history.Time, state BreakerState) {
		if end > now {
			states, now = append(states, BreakerSpan{history.Span{Start: now, End: end}, state}), end
		}
	}
	for _, o := range openings {
		until(o.Since, BreakerClosed)
		until(max(o.To, o.Trial.From), BreakerOpen)
		if o.Probe >= 0 && flow.Tally(o.Trial)[breaker.Called] < flow.Habit.Needed {
			until(o.Trial.To, BreakerHalfOpen)
		}
	}
	until(run.Close(h.Phases[len(h.Phases)-1].Span).To, BreakerClosed)
	return states
}
