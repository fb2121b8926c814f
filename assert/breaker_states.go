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
func BreakerStates(h *history.History, proxy string) []BreakerSpan { return statesOf(read(h), proxy) }

// statesOf joins the states of the parts of a long run.
func statesOf(reader *facts.Reader, proxy string) []BreakerSpan {
	if !reader.Long {
		return breakerStates(reader.Run, proxy)
	}
	var states []BreakerSpan
	for i, phase := range reader.Phases {
		if phase.Baseline {
			continue
		}
		span := reader.Close(phase.Span)
		if i+1 < len(reader.Phases) {
			span.To = reader.Phases[i+1].Start
		}
		for _, part := range reader.Divide(span, 0) {
			for _, s := range breakerStates(reader.ReadPart(part, span.From, 0).Run, proxy) {
				if s.State != BreakerClosed && part.Overlaps(reader.Close(s.Span)) {
					states = extend(states, reader.Baseline.From, reader.Close(s.Span).Clip(part), s.State)
				}
			}
		}
	}
	if len(states) == 0 {
		return nil
	}
	end := reader.Close(reader.Phases[len(reader.Phases)-1].Span).To
	return extend(states, reader.Baseline.From, facts.Span{From: end, To: end}, BreakerClosed)
}

// extend adds what is new of a span to the states so far, which begin at start. Until the span, the breaker is closed.
func extend(states []BreakerSpan, start history.Time, span facts.Span, state BreakerState) []BreakerSpan {
	until := func(end history.Time, state BreakerState) {
		last := len(states) - 1
		if last >= 0 {
			start = states[last].End
		}
		switch {
		case end <= start:
		case last >= 0 && states[last].State == state:
			states[last].End = end
		default:
			states = append(states, BreakerSpan{history.Span{Start: start, End: end}, state})
		}
	}
	until(span.From, BreakerClosed)
	until(span.To, state)
	return states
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
	for _, p := range periods {
		states = extend(states, run.Baseline.From, facts.Span{From: p.Opened, To: max(p.To, p.HalfOpen.From)}, BreakerOpen)
		if p.Probe != nil && b.Signs(p.HalfOpen)[facts.Called] < b.Needed {
			states = extend(states, run.Baseline.From, p.HalfOpen, BreakerHalfOpen)
		}
	}
	end := run.Close(run.Phases[len(run.Phases)-1].Span).To
	return extend(states, run.Baseline.From, facts.Span{From: end, To: end}, BreakerClosed)
}
