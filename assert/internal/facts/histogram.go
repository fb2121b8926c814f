package facts

import (
	"maps"
	"slices"
	"time"
)

// exactValues is how many durations a Histogram takes as they are. It covers any run that is read at once.
const exactValues = 50_000

// Histogram holds any number of durations in bounded memory. Beyond the first exactValues, it rounds them up to four
// digits. Its zero value is empty.
type Histogram struct {
	// Count and Max are exact.
	Count int
	Max   time.Duration

	counts map[time.Duration]int
}

// Add takes a duration.
func (h *Histogram) Add(d time.Duration) {
	if h.counts == nil {
		h.counts = map[time.Duration]int{}
	}
	h.Count, h.Max = h.Count+1, max(h.Max, d)
	if h.Count > exactValues {
		unit := time.Duration(1)
		for d/unit >= 10_000 {
			unit *= 10
		}
		d = (d + unit - 1).Truncate(unit)
	}
	h.counts[d]++
}

// Quantile is by nearest rank, and zero without values.
func (h *Histogram) Quantile(q float64) time.Duration {
	left := Rank(h.Count, q)
	for _, d := range slices.Sorted(maps.Keys(h.counts)) {
		left -= h.counts[d]
		if left <= 0 {
			return min(d, h.Max)
		}
	}
	return 0
}
