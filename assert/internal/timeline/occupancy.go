package timeline

import (
	"iter"

	"github.com/chaos/chaos/assert/history"
)

// Occupied is the time in which a call was certainly in flight. The proxy notes the end after the caller has
// given the place to another call, and much later if the caller hangs up in the background.
func (l *Lane) Occupied(call *history.Call) Span {
	s := l.CallSpan(call)
	stalled := l.Stalled(s)
	switch holds := Holds(call); {
	case call.Outcome == history.CallOpen:
		return s
	case call.Outcome == history.CallerLeft:
		s.To -= Reaction
	case len(holds) > 0 && holds[len(holds)-1].Released:
		s.To = max(s.To-Blur, holds[len(holds)-1].End)
	default:
		s.To -= Blur
	}
	return Span{s.From, max(s.From, s.To-stalled)}
}

// Occupancy is how many things are under way at a time, and the most that the target was seen to allow.
type Occupancy struct {
	Gauge
	most int
}

// Full reports whether as many were under way at t as ever.
func (o *Occupancy) Full(t Time) bool { return o.At(t) >= o.most }

// Occupancy counts the requests that called and are in flight, and the calls. It takes all traffic, since all of it
// shares the target's pool.
func (l *Lane) Occupancy() (waiting, connected *Occupancy) {
	if l.waiting != nil {
		return l.waiting, l.connected
	}
	l.waiting = newOccupancy(func(yield func(Span) bool) {
		for request := range l.SentIn(Always, l.Callers) {
			if l.Touched(request) && !yield(l.Life(request)) {
				return
			}
		}
	})
	l.connected = newOccupancy(func(yield func(Span) bool) {
		for _, call := range l.MadeFor(Always, l.Select()) {
			if !yield(l.CallSpan(call)) {
				return
			}
		}
	})
	return l.waiting, l.connected
}

// newOccupancy counts towards the most only what clearly overlapped, and not a place that was handed on.
func newOccupancy(spans iter.Seq[Span]) *Occupancy {
	o := &Occupancy{most: 1}
	var lasting Gauge
	for s := range spans {
		o.Add(s)
		lasting.Add(Span{s.From, s.To - Reaction})
	}
	o.Seal()
	lasting.Seal()
	for s := range spans {
		level := lasting.At(s.From)
		if s.Length() <= Reaction {
			level++
		}
		o.most = max(o.most, level)
	}
	return o
}
