// Package steady finds the point from which a series of requests stays good.
package steady

import (
	"slices"

	"github.com/chaos/chaos/assert/internal/stats"
)

// Grade is how one request went.
type Grade uint8

// The grades.
const (
	Good Grade = iota
	Off        // a healthy target has some of these
	Bad        // one is too many
)

// Tolerance says how many requests may be Off.
type Tolerance struct {
	// Share of a baseline of Sample requests were Off.
	Share  float64
	Sample int
	// Block is the number of requests in a row of which at most about half may be.
	Block int
}

func (t Tolerance) allows(off, n int, extra float64) bool {
	return float64(off) <= float64(n)*(t.Share+extra*(1-t.Share)+stats.Chance(t.Share, n, t.Sample))
}

// Stretch is the good end of a series.
type Stretch struct {
	// Start is its first request, or the length of the series if there is none.
	Start int
	// Earlier is the longest run of good requests that ended before it.
	Earlier int
}

// Find returns the longest end of the series that has no Bad request and a tolerable number of Off ones.
func Find(grades []Grade, t Tolerance) Stretch {
	start := afterLast(grades, Bad)
	inBlock := 0
	for i := len(grades) - 1; i >= start; i-- {
		if inBlock += int(grades[i]); i+t.Block < len(grades) {
			inBlock -= int(grades[i+t.Block])
		}
		if !t.allows(inBlock, t.Block, 0.5) {
			start = afterLast(grades[:min(i+t.Block, len(grades))], Off)
		}
	}
	for start < len(grades) && grades[start] != Good {
		start++
	}
	off := 0
	for _, grade := range grades[start:] {
		off += int(grade)
	}
	// Two are let off, so that a hiccup does not decide a short series.
	if !t.allows(off-2, len(grades)-start, 0.1) {
		start = afterLast(grades, Off)
	}
	s, run := Stretch{Start: start}, 0
	for _, grade := range grades[:start] {
		if run++; grade != Good {
			run = 0
		}
		s.Earlier = max(s.Earlier, run)
	}
	return s
}

// afterLast is the index after the last request that is no better than a grade.
func afterLast(grades []Grade, grade Grade) int {
	for i, g := range slices.Backward(grades) {
		if g >= grade {
			return i + 1
		}
	}
	return 0
}
