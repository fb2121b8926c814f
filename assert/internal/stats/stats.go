// Package stats holds the little statistics that checks need.
package stats

import (
	"math"
	"slices"
	"time"
)

// Sample is a set of durations in ascending order.
type Sample []time.Duration

// Sort turns durations into a sample, in place.
func Sort(durations []time.Duration) Sample {
	slices.Sort(durations)
	return durations
}

// Rank is how many of n values lie at or below the quantile q.
func Rank(n int, q float64) int { return int(math.Ceil(q*float64(n) - 1e-9)) }

// Quantile uses the nearest rank. It is 0 for an empty sample.
func (s Sample) Quantile(q float64) time.Duration {
	if len(s) == 0 {
		return 0
	}
	return s[max(Rank(len(s), q), 1)-1]
}

// Min is the smallest value.
func (s Sample) Min() time.Duration { return s.Quantile(0) }

// Median is the middle value.
func (s Sample) Median() time.Duration { return s.Quantile(0.5) }

// Max is the largest value.
func (s Sample) Max() time.Duration { return s.Quantile(1) }

// Spread is the width of the sample without that share at either end.
func (s Sample) Spread(tail float64) time.Duration { return s.Quantile(1-tail) - s.Quantile(tail) }

// Exceeds reports whether the values of s rank above those of o by more than chance gives about once in 1,000.
// It is the Mann-Whitney test, which outliers do not sway.
func (s Sample) Exceeds(o Sample) bool {
	wins := 0
	for _, d := range s {
		below, _ := slices.BinarySearch(o, d)
		wins += below
	}
	n, m := float64(len(s)), float64(len(o))
	return float64(wins)-n*m/2 > 3*math.Sqrt(n*m*(n+m+1)/12)
}

// Mean returns the mean of two or more values, and a margin that the true mean lies within about 999 times in 1,000.
func (s Sample) Mean() (mean, margin time.Duration) {
	var sum, squares float64
	for _, d := range s {
		sum += float64(d)
	}
	n := float64(len(s))
	for _, d := range s {
		squares += (float64(d) - sum/n) * (float64(d) - sum/n)
	}
	// The factor follows Student's t, which is wide for small samples.
	factor := 3 + 10/n + 120/(n*n)
	return time.Duration(sum / n), time.Duration(factor * math.Sqrt(squares/(n-1)/n))
}

// Ratio is a/b, or 0 where b is 0.
func Ratio(a, b int) float64 {
	if b == 0 {
		return 0
	}
	return float64(a) / float64(b)
}

// Chance is how far two shares near p, from samples of n and m, can differ by chance: four standard errors.
func Chance(p float64, n, m int) float64 {
	return 4 * math.Sqrt(max(p*(1-p), 0)*(Ratio(1, n)+Ratio(1, m)))
}

// Nines is the availability, in whole nines, that a sample supports with 95% confidence.
func Nines(failed, n int) int {
	// An upper bound on a Poisson mean, which for no failure is the rule of three.
	bound := float64(failed) + 3 + 1.75*math.Sqrt(float64(failed))
	return max(0, int(math.Floor(math.Log10(max(float64(n), 1)/bound)+1e-9)))
}
