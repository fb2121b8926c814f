package facts

import "slices"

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

// allows lets off the baseline's share, what chance adds to it, and an extra share of the other requests.
func (t Tolerance) allows(off, n int, extra float64) bool {
	return float64(off) <= float64(n)*(t.Share+extra*(1-t.Share)+Chance(t.Share, n, t.Sample))
}

// Recovery is the good end of a series of requests.
type Recovery struct {
	// Start is its first request, or the length of the series if there is none.
	Start int
	// Earlier is the longest run of good requests that ended before it.
	Earlier int
	// Lapsed is false if the series is tolerable as a whole, though its first few requests may be Off.
	Lapsed bool
}

// FindRecovery returns the longest end of the series that has no Bad request and a tolerable number of Off ones.
func FindRecovery(grades []Grade, t Tolerance) Recovery {
	start, offInBlock := afterLast(grades, Bad), 0
	for i := len(grades) - 1; i >= start; i-- {
		offInBlock += int(grades[i])
		if i+t.Block < len(grades) {
			offInBlock -= int(grades[i+t.Block])
		}
		if !t.allows(offInBlock, t.Block, 0.5) {
			start = afterLast(grades[:min(i+t.Block, len(grades))], Off)
		}
	}
	lapsed := start > 0
	for start < len(grades) && grades[start] != Good {
		start++
	}
	off := 0
	for _, grade := range grades[start:] {
		off += int(grade)
	}
	// Two are let off, so that a hiccup does not decide a short series, and a tenth, as the baseline's slowest were.
	if !t.allows(off-2, len(grades)-start, 0.1) {
		start, lapsed = afterLast(grades, Off), true
	}
	r, goodInARow := Recovery{Start: start, Lapsed: lapsed || start == len(grades)}, 0
	for _, grade := range grades[:start] {
		goodInARow++
		if grade != Good {
			goodInARow = 0
		}
		r.Earlier = max(r.Earlier, goodInARow)
	}
	return r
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

// Tolerance allows as many requests to be Off as were in the traffic's baseline.
func (t *Traffic) Tolerance() Tolerance {
	off, all := 0, t.Baseline().Requests
	for request := range t.run.DueIn(t.run.Baseline, t.run.Select(t.Name)) {
		if request.RecoveryGrade() != Good {
			off++
		}
	}
	return Tolerance{Share: Ratio(off, all), Sample: all}
}

// RecoveryGrade compares a request with its traffic's baseline. An answer unlike the baseline's is Bad unless the
// baseline had errors too, and so is one that takes far longer than any hiccup.
func (r *Request) RecoveryGrade() Grade {
	usual, baseline := r.Usual(), r.Traffic.Baseline()
	switch {
	case usual && r.Fast():
		return Good
	case r.Took > max(baseline.Fast+overdueAfter, 2*baseline.Times.Max()), !usual && baseline.Errors == 0:
		return Bad
	}
	return Off
}
