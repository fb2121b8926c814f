package facts

import "sort"

// Successes tells which requests got something from a dependency.
type Successes struct {
	// own marks, by Index, the requests that are certain to have had a successful call.
	own []bool
	// unmet has, for such a request, the routes on which its last call failed.
	unmet map[*Request]map[*Route]bool
	// unattributed are the other successful calls, from their start to when their answer was on its way.
	unattributed []Span
	// free[i] leads to the first of unattributed[i:] that no request has claimed.
	free []int
}

// Successes looks at the successful calls that began in the span.
func (d *Dependency) Successes(s Span) *Successes {
	found := &Successes{own: make([]bool, len(d.byID)), unmet: map[*Request]map[*Route]bool{}}
	requests := d.InFlight(Until(s.To), d.Callers, nil)
	for call := range d.MadeFor(s, d.Select()) {
		if call.Attribution.Certain() && call.From <= call.Request.End {
			found.noteLast(call, d.InTime(call, call.Request))
		}
		switch {
		case !call.Succeeded || call.upkeep():
		case call.Attribution == ByID:
			for request := range d.Named(call.Wire) {
				found.own[request.Index] = found.own[request.Index] || d.InTime(call, request)
			}
		case call.Attribution == OnlyInFlight:
			found.own[call.Request.Index] = found.own[call.Request.Index] || d.InTime(call, call.Request)
		case d.answerReady(call.Wire) <= requests.LastEnd(call.From):
			found.unattributed = append(found.unattributed, Span{call.From, d.answerReady(call.Wire)})
			found.free = append(found.free, len(found.free))
		}
	}
	found.free = append(found.free, len(found.free))
	return found
}

// noteLast is given each request's calls in order.
func (s *Successes) noteLast(call *Call, succeeded bool) {
	unmet := s.unmet[call.Request]
	switch {
	case succeeded && !call.upkeep():
		delete(unmet, call.Route)
		delete(unmet, nil)
	case succeeded:
	case unmet == nil:
		s.unmet[call.Request] = map[*Route]bool{}
		s.noteLast(call, false)
	case call.Preliminary():
		unmet[nil] = true // any work that follows makes up for it
	default:
		unmet[call.Route] = true
	}
}

// answerReady is the earliest that a call's answer can have been on its way.
func (d *Dependency) answerReady(call *Wire) Time {
	// The end of a call may be noted after that of its request, but the end of a hold never is.
	if holds := call.Holds(); len(holds) > 0 {
		return holds[len(holds)-1].End
	}
	if call.Ending != Completed || d.Opaque {
		return call.From
	}
	return call.To - ReactionTime - d.RunnerStalled(call.Span)
}

// InTime reports whether a call succeeded while a request could still have been waiting for it.
func (d *Dependency) InTime(call *Call, request *Request) bool { return d.inTime(call.Wire, request) }

func (d *Dependency) inTime(call *Wire, request *Request) bool {
	return call.Succeeded && d.answerReady(call) <= request.End
}

// Own reports whether a request is certain to have had a successful call.
func (s *Successes) Own(request *Request) bool { return s.own[request.Index] }

// Partial reports whether a request had a successful call, but also asked for something that it never got.
func (s *Successes) Partial(request *Request) bool {
	return s.Own(request) && len(s.unmet[request]) > 0
}

// Claim gives a request a successful call that fits into its life and that no other has claimed, if there is one.
// The most requests get one if they claim in the order of their end.
func (s *Successes) Claim(request *Request) bool {
	// With this many calls in its life, the request gets the benefit of the doubt, and the search stays short.
	const mostTried = 1000
	calls := s.unattributed
	i := s.next(sort.Search(len(calls), func(i int) bool { return calls[i].From >= request.Sent }))
	for tried := 0; i < len(calls) && calls[i].From <= request.End; i, tried = s.next(i+1), tried+1 {
		if calls[i].To <= request.End || tried == mostTried {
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
