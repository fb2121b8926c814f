package timeline

import (
	"slices"
	"sort"
	"time"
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

// Gauge counts spans that overlap.
type Gauge struct{ starts, ends []Time }

// Add takes spans in the order of their start. Empty ones are left out.
func (g *Gauge) Add(s Span) {
	if s.To > s.From {
		g.starts, g.ends = append(g.starts, s.From), append(g.ends, s.To)
	}
}

// Seal must come after the last Add.
func (g *Gauge) Seal() { slices.Sort(g.ends) }

// At counts the spans that have t.
func (g *Gauge) At(t Time) int {
	until := func(times []Time) int { return sort.Search(len(times), func(i int) bool { return times[i] > t }) }
	return until(g.starts) - until(g.ends)
}

// Peak returns the highest count at the start of a span within s, and that moment.
func (g *Gauge) Peak(s Span) (peak int, at Time) {
	ended := 0
	for i, start := range g.starts {
		for ended < len(g.ends) && g.ends[ended] <= start {
			ended++
		}
		if s.Has(start) && i+1-ended > peak {
			peak, at = i+1-ended, start
		}
	}
	return peak, at
}

// Above is how long, within the span, the count was over a limit.
func (g *Gauge) Above(limit int, s Span) (total time.Duration) {
	// The count is over the limit from the start of a span until all but that many of those begun so far have ended.
	for i := limit; i < len(g.starts); i++ {
		until := min(g.ends[i-limit], s.To)
		if i+1 < len(g.starts) {
			until = min(until, g.starts[i+1])
		}
		total += max(0, until-max(g.starts[i], s.From))
	}
	return total
}

// Moments are times in ascending order.
type Moments []Time

// In counts those in the span.
func (m Moments) In(s Span) int {
	from, _ := slices.BinarySearch(m, s.From)
	to, _ := slices.BinarySearch(m, s.To)
	return max(0, to-from)
}
