package facts

import (
	"math"
	"slices"
	"time"
)

// Rank is how many of n values lie at or below the quantile q.
func Rank(n int, q float64) int { return int(math.Ceil(q*float64(n) - 1e-9)) }

// Quantile picks from sorted values by nearest rank. It is zero if there are none.
func Quantile[T any](sorted []T, q float64) (value T) {
	if len(sorted) == 0 {
		return value
	}
	return sorted[max(Rank(len(sorted), q), 1)-1]
}

// Durations are in ascending order.
type Durations []time.Duration

// Sorted sorts durations in place.
func Sorted(durations []time.Duration) Durations {
	slices.Sort(durations)
	return durations
}

// Quantile is by nearest rank, and zero without values.
func (d Durations) Quantile(q float64) time.Duration { return Quantile(d, q) }

// Min is the smallest value.
func (d Durations) Min() time.Duration { return d.Quantile(0) }

// Median is the middle value.
func (d Durations) Median() time.Duration { return d.Quantile(0.5) }

// Max is the largest value.
func (d Durations) Max() time.Duration { return d.Quantile(1) }

// spread is the width of the values without that share at either end.
func (d Durations) spread(tail float64) time.Duration { return d.Quantile(1-tail) - d.Quantile(tail) }

// exceed reports whether the values rank above the others by more than chance gives about once in 1,000.
// It is the Mann-Whitney test, which outliers do not sway.
func (d Durations) exceed(others Durations) bool {
	wins := 0
	for _, value := range d {
		below, _ := slices.BinarySearch(others, value)
		wins += below
	}
	n, m := float64(len(d)), float64(len(others))
	return float64(wins)-n*m/2 > 3*math.Sqrt(n*m*(n+m+1)/12)
}

// mean returns the mean of two or more values, and a margin that the true mean lies within about 999 times in 1,000.
func (d Durations) mean() (mean, margin time.Duration) {
	var sum, squares float64
	for _, value := range d {
		sum += float64(value)
	}
	n := float64(len(d))
	for _, value := range d {
		squares += (float64(value) - sum/n) * (float64(value) - sum/n)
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
