package facts

import (
	"slices"
	"sort"
)

// InFlight answers what some requests that were in flight at a moment went on to do.
type InFlight struct {
	bySent, byEnd []*Request
	// lastEnd[i] is when the last of bySent[:i+1] ended.
	lastEnd []Time
}

// InFlight holds the chosen requests that were sent in the span and that keep, unless it is nil, accepts.
func (r *Run) InFlight(s Span, chosen TrafficSet, keep func(*Request) bool) *InFlight {
	f, last := &InFlight{}, -Never
	for request := range r.SentIn(s, chosen) {
		if keep == nil || keep(request) {
			last = max(last, request.End)
			f.bySent, f.lastEnd = append(f.bySent, request), append(f.lastEnd, last)
		}
	}
	return f
}

func (f *InFlight) sentBy(t Time) int {
	return sort.Search(len(f.bySent), func(i int) bool { return f.bySent[i].Sent > t })
}

// LastEnd is when the last of the requests sent by t ended, or -Never.
func (f *InFlight) LastEnd(t Time) Time {
	if sent := f.sentBy(t); sent > 0 {
		return f.lastEnd[sent-1]
	}
	return -Never
}

// SentAround bounds when the requests in flight at t were sent.
func (f *InFlight) SentAround(t Time) (oldest, newest Time) {
	sent := f.sentBy(t)
	first, _ := slices.BinarySearch(f.lastEnd[:sent], t)
	if first == sent {
		return t, t
	}
	return f.bySent[first].Sent, f.bySent[sent-1].Sent
}

// endedIn returns a request that was sent by t and ended in the span, or nil.
func (f *InFlight) endedIn(t Time, s Span) *Request {
	if f.LastEnd(t) < s.From {
		return nil
	}
	if f.byEnd == nil {
		f.byEnd = slices.Clone(f.bySent)
		SortByEnd(f.byEnd)
	}
	// Requests end roughly in the order of sending, so one that was sent early enough is among the first.
	const mostTried = 256
	ended := during(f.byEnd, (*Request).ended, s)
	for _, request := range ended[:min(len(ended), mostTried)] {
		if request.Sent <= t {
			return request
		}
	}
	return nil
}
