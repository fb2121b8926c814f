package timeline

import (
	"slices"
	"sort"
)

// Flight answers what some requests that were in flight at a moment went on to do.
type Flight struct {
	run    *Run
	bySent []int32
	// longest[i] is the request of bySent[:i+1] that ended last.
	longest []int32
	byEnd   []int32
}

// Flight holds the chosen requests that were sent in the span and that keep, unless it is nil, accepts.
func (r *Run) Flight(s Span, chosen Set, keep func(int32) bool) *Flight {
	f := &Flight{run: r}
	longest := None
	for request := range r.SentIn(s, chosen) {
		if keep != nil && !keep(request) {
			continue
		}
		if longest == None || r.Ended(request) > r.Ended(longest) {
			longest = request
		}
		f.bySent, f.longest = append(f.bySent, request), append(f.longest, longest)
	}
	return f
}

// LastEnd is when the last of the requests sent by t ended, or -Never.
func (f *Flight) LastEnd(t Time) Time {
	_, sent := between(f.bySent, f.run.Sent, Span{-Never, t + 1})
	if sent == 0 {
		return -Never
	}
	return f.run.Ended(f.longest[sent-1])
}

// SentAround bounds when the requests in flight at t were sent.
func (f *Flight) SentAround(t Time) (oldest, newest Time) {
	_, sent := between(f.bySent, f.run.Sent, Span{-Never, t + 1})
	first := sort.Search(sent, func(i int) bool { return f.run.Ended(f.longest[i]) >= t })
	if first == sent {
		return t, t
	}
	return f.run.Sent(f.bySent[first]), f.run.Sent(f.bySent[sent-1])
}

// EndedIn returns a request that was sent by t and ended in the span, or None.
func (f *Flight) EndedIn(t Time, s Span) int32 {
	if f.LastEnd(t) < s.From {
		return None
	}
	if f.byEnd == nil {
		f.byEnd = slices.Clone(f.bySent)
		sortBy(f.byEnd, f.run.Ended)
	}
	// Requests end roughly in the order of sending, so one that was sent early enough is among the first.
	const mostTried = 256
	from, to := between(f.byEnd, f.run.Ended, s)
	for _, request := range f.byEnd[from:min(to, from+mostTried)] {
		if f.run.Sent(request) <= t {
			return request
		}
	}
	return None
}
