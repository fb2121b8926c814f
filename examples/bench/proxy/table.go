//go:build linux

package main

import (
	"fmt"
	"slices"
)

// samples are each proxy's values, one a round.
type samples map[subject][]float64

// row is one quantity, and the goals for it.
type row struct {
	name  string
	unit  string // a format for one value
	goals map[subject]goal
}

// goal bounds the ratio of our value to a peer's, or our value itself.
type goal struct{ atLeast, atMost, valueAtMost float64 }

func (r row) format(peers []subject, values samples) (lines string) {
	for _, peer := range peers {
		ratios := make([]float64, len(values[ours]))
		for round, value := range values[ours] {
			ratios[round] = value / values[peer][round]
		}
		lines += fmt.Sprintf("| %s | "+r.unit+" | %s "+r.unit+" | %.3g× | %s |\n", r.name, median(values[ours]),
			peer, median(values[peer]), median(ratios), r.goals[peer].judge(median(values[ours]), median(ratios), r.unit))
	}
	return lines
}

func (g goal) judge(value, ratio float64, unit string) string {
	verdicts := map[bool]string{true: "met", false: "**missed**"}
	switch {
	case g.atLeast > 0:
		return fmt.Sprintf("≥ %g×: %s", g.atLeast, verdicts[ratio >= g.atLeast])
	case g.atMost > 0:
		return fmt.Sprintf("≤ %g×: %s", g.atMost, verdicts[ratio <= g.atMost])
	case g.valueAtMost > 0:
		return fmt.Sprintf("≤ "+unit+": %s", g.valueAtMost, verdicts[value <= g.valueAtMost])
	}
	return ""
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
