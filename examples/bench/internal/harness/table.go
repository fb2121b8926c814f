//go:build linux

package harness

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

const tableHead = "| Measure | faultproxy | Peer | Ratio | In single rounds |\n|---|---:|---:|---:|---:|\n"

// Row is one quantity.
type Row struct {
	Name string
	// Unit follows each value, with its space if it takes one.
	Unit     string
	Decimals int
}

// format divides the values as they are printed, so that a reader who does the same gets the same ratio.
func (r Row) format(ours []float64, peer string, theirs []float64) string {
	ratios := make([]float64, len(ours))
	for round := range ours {
		ratios[round] = ours[round] / theirs[round]
	}
	our, their := r.round(Median(ours)), r.round(Median(theirs))
	return fmt.Sprintf("| %s | %s | %s %s | %s× | %s–%s× |\n", r.Name, r.text(our), peer, r.text(their),
		ratioText(our/their), ratioText(slices.Min(ratios)), ratioText(slices.Max(ratios)))
}

func (r Row) round(value float64) float64 {
	scale := math.Pow10(r.Decimals)
	return math.Round(value*scale) / scale
}

func (r Row) text(value float64) string {
	return strconv.FormatFloat(value, 'f', r.Decimals, 64) + r.Unit
}

func ratioText(ratio float64) string {
	if ratio < 0.1 {
		return fmt.Sprintf("%.3f", ratio)
	}
	return fmt.Sprintf("%.2f", ratio)
}

// Median is the middle value, or the mean of the middle two.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
