package stalls

import "github.com/chaos/chaos/assert/internal/timeline"

// findRetries notes when each stall was followed by another attempt, and reports whether any of that is a guess.
func (r *referee) findRetries(all []Stall) (guessed bool) {
	type attempt struct{ waiter, route int32 }
	next := map[attempt]timeline.Time{}
	for i := len(all) - 1; i >= 0; i-- {
		if s := &all[i]; s.tie.Certain() {
			key := attempt{s.Waiter, s.route}
			later, repeated := next[key]
			// Calls that begin together run side by side.
			if repeated && later >= s.From+timeline.Blur {
				s.retried = later
			}
			next[key] = s.From
		}
	}
	return r.placeExtras(all)
}

// placeExtras explains the calls beyond one for each request. Each is the sibling of a call that began with it, or
// repeats the oldest stall that would otherwise be overdue.
func (r *referee) placeExtras(all []Stall) (guessed bool) {
	var needy []*Stall
	for i := range all {
		s := &all[i]
		for len(needy) > 0 && needy[0].From+r.Within < s.From {
			needy = needy[1:]
		}
		if s.tie == timeline.Extra {
			if r.fansOut && i > 0 && s.From-all[i-1].From < timeline.Blur && all[i-1].Waiter != timeline.None {
				s.Waiter, s.tie = all[i-1].Waiter, timeline.InTurn
			} else if guessed = true; len(needy) > 0 && s.From >= needy[0].From+timeline.Blur {
				needy[0].retried, s.Waiter, s.tie = s.From, needy[0].Waiter, timeline.InTurn
				needy = needy[1:]
			}
		}
		deadline := s.From + r.Within
		if s.stalled && s.tie != timeline.Named && s.Waiter != timeline.None && s.To > deadline && s.retried > deadline && r.Lane.Ended(s.Waiter) > deadline {
			needy = append(needy, s)
		}
	}
	return guessed
}

// everyWaiterCalled reports whether each request that waited long has a call, without which giving calls to requests
// in turn would shift them all.
func (r *referee) everyWaiterCalled(all []Stall) bool {
	called := make([]bool, len(r.Lane.Requests))
	for _, s := range all {
		if s.Waiter != timeline.None {
			called[s.Waiter] = true
		}
	}
	inner := timeline.Span{From: r.Window.From, To: r.Window.To - r.Lane.Lead() - timeline.Reaction}
	for request := range r.Lane.SentIn(inner, r.Lane.Callers) {
		if !called[request] && r.Lane.HeldUp(request) && r.Lane.OwnTime(request) > r.Within/2 {
			return false
		}
	}
	return true
}
