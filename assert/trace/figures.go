package trace

import (
	"iter"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
)

// Failed reports whether a call's upstream broke off, or its answer was one that the checks take for trouble.
func Failed(call *history.Call) bool {
	return call.Outcome == history.UpstreamError || call.Status != 0 && !facts.HealthyStatus(call.Status)
}

// Quantiles works out quantiles as the checks do, in bounded memory. They are zero without any durations.
func Quantiles(durations iter.Seq[time.Duration], shares ...float64) []time.Duration {
	var histogram facts.Histogram
	for d := range durations {
		histogram.Add(d)
	}
	quantiles := make([]time.Duration, len(shares))
	for i, share := range shares {
		quantiles[i] = histogram.Quantile(share)
	}
	return quantiles
}
