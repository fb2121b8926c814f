package timeline

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

func (r *Run) indexStalls() {
	var stalls []Span
	for _, stall := range r.Stalls {
		stalls = append(stalls, r.Close(stall))
	}
	slices.SortFunc(stalls, func(a, b Span) int { return cmp.Compare(a.From, b.From) })
	for _, stall := range stalls {
		if last := len(r.stalls) - 1; last >= 0 && stall.From <= r.stalls[last].To {
			r.stalls[last].To = max(r.stalls[last].To, stall.To)
		} else {
			r.stalls = append(r.stalls, stall)
		}
	}
	r.stalledBefore = make([]time.Duration, len(r.stalls)+1)
	for i, stall := range r.stalls {
		r.stalledBefore[i+1] = r.stalledBefore[i] + stall.Length()
	}
}

// Stalled is how much of the span the runner itself did not get to run.
func (r *Run) Stalled(s Span) time.Duration {
	if len(r.stalls) == 0 || s.To <= s.From {
		return 0
	}
	return r.stalledUntil(s.To) - r.stalledUntil(s.From)
}

func (r *Run) stalledUntil(t Time) time.Duration {
	i := sort.Search(len(r.stalls), func(i int) bool { return r.stalls[i].To > t })
	if i < len(r.stalls) && r.stalls[i].From < t {
		return r.stalledBefore[i] + t - r.stalls[i].From
	}
	return r.stalledBefore[i]
}

// Excuse returns how long the runner was stalled in the span if that could explain missing a limit by miss, or else 0.
func (r *Run) Excuse(s Span, miss time.Duration) time.Duration {
	if stalled := r.Stalled(s); miss <= stalled+Blur {
		return stalled
	}
	return 0
}

// Lag is how long after it was due the runner sent a request.
func (r *Run) Lag(request int32) time.Duration { return r.Sent(request) - r.Requests[request].Due }

// Spoiled returns how long the runner was stalled during a request if that could have changed its answer, or else 0.
// The proxies stall with the runner, and to the target that looks like a slow dependency.
func (r *Run) Spoiled(request int32) time.Duration {
	life := r.Life(request)
	if stalled := r.Stalled(life); stalled >= Reaction && stalled >= life.Length()/2 {
		return stalled
	}
	return 0
}
