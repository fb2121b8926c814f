package facts

// findRetries notes when each stall was followed by another attempt of the same request.
func (r *stallReader) findRetries(all []Stall) {
	type series struct {
		waiter *Request
		route  *Route
	}
	next := map[series]Time{}
	for i := len(all) - 1; i >= 0; i-- {
		if s := &all[i]; s.attribution.Certain() {
			key := series{s.Waiter, s.Call.Route}
			// Calls that begin together run side by side.
			if later, repeated := next[key]; repeated && later >= s.From+ClockSlack {
				s.retried = later
			}
			next[key] = s.From
		}
	}
}

// findExtraCalls notes the calls beyond one for each request, but for the siblings of a call that began with them.
func (r *stallReader) findExtraCalls(all []Stall) {
	r.extraCalls = map[*Route]Moments{}
	for i := range all {
		switch s := &all[i]; {
		case s.attribution != SomeRequest:
		case r.fansOut && i > 0 && s.From-all[i-1].From < ClockSlack && all[i-1].Waiter != nil:
			s.Waiter, s.attribution = all[i-1].Waiter, InOrder
		default:
			r.extraCalls[s.Call.Route] = append(r.extraCalls[s.Call.Route], s.From)
		}
	}
}

// mayBeRetried reports whether a call of unknown origin could be the next attempt after a stall, by the limit.
func (r *stallReader) mayBeRetried(s *Stall, limit Time) bool {
	return r.extraCalls[s.Call.Route].In(s.answerWindow(limit)) > 0
}

// everyWaiterCalled reports whether each request that waited long has a call, without which giving calls to requests
// in order would shift them all.
func (r *stallReader) everyWaiterCalled(all []Stall) bool {
	called := make([]bool, len(r.byID))
	for _, s := range all {
		if s.Waiter != nil {
			called[s.Waiter.Index] = true
		}
	}
	for request := range r.SentIn(Span{r.Window.From, r.Window.To - r.Lead - ReactionTime}, r.Callers) {
		if !called[request.Index] && request.heldUp() && request.Took > r.Within/2 {
			return false
		}
	}
	return true
}
