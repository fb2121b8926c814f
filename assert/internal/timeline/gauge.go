package timeline

import (
	"slices"
	"sort"
	"time"
)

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
