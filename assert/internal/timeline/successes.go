package timeline

import (
	"sort"

	"github.com/chaos/chaos/assert/history"
)

// Successes tells which requests got something from a dependency.
type Successes struct {
	lane *Lane
	// own marks the requests that are certain to have had a successful call.
	own []bool
	// loose are the other successful calls, from their start to when their answer was on its way.
	loose []Span
	// free[i] leads to the first of loose[i:] that no request has claimed.
	free []int
}

// Successes looks at the successful calls that began in the span.
func (l *Lane) Successes(s Span) *Successes {
	found := &Successes{lane: l, own: make([]bool, len(l.Requests))}
	flight := l.Flight(Span{-Never, s.To}, l.Callers, nil)
	for pos, call := range l.MadeFor(s, l.Select()) {
		if !l.Succeeded(call) {
			continue
		}
		ready := l.ready(call)
		switch link := l.Links[pos]; {
		case link.Tie == Named:
			for request := range l.Names(call) {
				found.own[request] = found.own[request] || ready <= l.Ended(request)
			}
		case link.Tie == Sole:
			found.own[link.Owner] = found.own[link.Owner] || ready <= l.Ended(link.Owner)
		case ready <= flight.LastEnd(call.Start):
			found.loose, found.free = append(found.loose, Span{call.Start, ready}), append(found.free, len(found.free))
		}
	}
	found.free = append(found.free, len(found.free))
	return found
}

// ready is the earliest that a call's answer can have been on its way.
func (l *Lane) ready(call *history.Call) Time {
	// The end of a call may be noted after that of its request, but the end of a hold never is.
	if holds := Holds(call); len(holds) > 0 {
		return holds[len(holds)-1].End
	}
	if call.Outcome != history.CallAnswered || l.Proxy.TCP {
		return call.Start
	}
	span := l.CallSpan(call)
	return span.To - Reaction - l.Stalled(span)
}

// Own reports whether a request is certain to have had a successful call.
func (s *Successes) Own(request int32) bool { return s.own[request] }

// Claim gives a request a successful call that fits into its life and that no other has claimed, if there is one.
// The most requests get one if they claim in the order of their end.
func (s *Successes) Claim(request int32) bool {
	const mostTried = 1000
	life := s.lane.Life(request)
	i := s.next(sort.Search(len(s.loose), func(i int) bool { return s.loose[i].From >= life.From }))
	for tried := 0; i < len(s.loose) && s.loose[i].From <= life.To; i, tried = s.next(i+1), tried+1 {
		if s.loose[i].To <= life.To || tried == mostTried {
			s.free[i] = i + 1
			return true
		}
	}
	return false
}

func (s *Successes) next(i int) int {
	for s.free[i] != i {
		s.free[i] = s.free[s.free[i]]
		i = s.free[i]
	}
	return i
}

// SortByEnd puts requests in the order of their end.
func (r *Run) SortByEnd(requests []int32) { sortBy(requests, r.Ended) }

// SortBySending puts requests in the order of sending.
func (r *Run) SortBySending(requests []int32) { sortBy(requests, r.Sent) }

// InTime reports whether a call succeeded while a request could still have been waiting for it.
func (l *Lane) InTime(call *history.Call, request int32) bool {
	return l.Succeeded(call) && l.ready(call) <= l.Ended(request)
}
