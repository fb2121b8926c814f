package facts

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestHistogramIsExactAtFirstAndThenCloseAndBounded(t *testing.T) {
	var h Histogram
	var all []time.Duration
	random := rand.New(rand.NewPCG(1, 2))
	for _, stage := range []struct {
		count     int
		tolerance float64
	}{{exactValues, 0}, {10 * exactValues, 0.001}} {
		for len(all) < stage.count {
			all = append(all, time.Duration(random.ExpFloat64()*1e7))
			h.Add(all[len(all)-1])
		}
		for _, q := range []float64{0.5, 0.99, 1} {
			if got, want := h.Quantile(q), Sorted(all).Quantile(q); got < want || float64(got-want) > stage.tolerance*float64(want) {
				t.Errorf("quantile %v of %d values is %v, not %v", q, h.Count, got, want)
			}
		}
	}
	if len(h.counts) > 2*exactValues {
		t.Errorf("it keeps %d values", len(h.counts))
	}
}
