package facts

// findRetries notes when each stall was followed by another attempt, and reports whether any of that is a guess.
func (r *stallReader) findRetries(all []Stall) (guessed bool) {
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
	return r.placeExtraCalls(all)
}

// placeExtraCalls explains the calls beyond one for each request. Each is the sibling of a call that began with it, or
// repeats the oldest stall that would otherwise be overdue.
func (r *stallReader) placeExtraCalls(all []Stall) (guessed bool) {
	var nearlyOverdue []*Stall
	for i := range all {
		s := &all[i]
		for len(nearlyOverdue) > 0 && nearlyOverdue[0].From+r.Within < s.From {
			nearlyOverdue = nearlyOverdue[1:]
		}
		switch {
		case s.attribution != SomeRequest:
		case r.fansOut && i > 0 && s.From-all[i-1].From < ClockSlack && all[i-1].Waiter != nil:
			s.Waiter, s.attribution = all[i-1].Waiter, InOrder
		case len(nearlyOverdue) > 0 && s.From >= nearlyOverdue[0].From+ClockSlack:
			nearlyOverdue[0].retried, s.Waiter, s.attribution = s.From, nearlyOverdue[0].Waiter, InOrder
			nearlyOverdue, guessed = nearlyOverdue[1:], true
		default:
			guessed = true
		}
		if s.stalled && s.attribution != ByID && s.Waiter != nil && min(s.To, s.retried, s.Waiter.End) > s.From+r.Within {
			nearlyOverdue = append(nearlyOverdue, s)
		}
	}
	return guessed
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
