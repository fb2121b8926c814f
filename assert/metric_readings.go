package assert

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// blindLimit is the longest time without a reading that still counts as having watched a metric.
const blindLimit = time.Second

// readings are the samples of one metric that were answered in a span.
type readings struct {
	span facts.Span
	// answered are all of them, and samples those whose data is from the span too.
	answered, samples []*history.Sample
	// before is the last that was answered before the span, if any was.
	before  *history.Sample
	failure string
}

func (c *Metric) read(ev *evaluation, span facts.Span, variant string) readings {
	r, key := readings{span: span}, c.Key()
	for i := range ev.Samples {
		sample := &ev.Samples[i]
		if sample.Query != key || sample.Variant != variant {
			continue
		}
		switch {
		case sample.End > span.To:
		case sample.Error != "":
			r.failure = sample.Error
		case sample.Start < span.From:
			r.before = sample
		default:
			r.answered = append(r.answered, sample)
			if scrapedAt(sample) >= span.From {
				r.samples = append(r.samples, sample)
			}
		}
	}
	return r
}

// scrapedAt is the earliest time that a sample's data can be from.
func scrapedAt(sample *history.Sample) history.Time { return sample.Start - sample.Age }

// stale objects if Prometheus did not scrape in the second half of the span, which is then mostly unseen.
func (r readings) stale() finding {
	if len(r.answered) == 0 || r.answered[len(r.answered)-1].Age == 0 {
		return finding{}
	}
	const remedy = "Make the phase at least twice as long as the scrape interval, or read the service's own page with url and name."
	last := r.answered[len(r.answered)-1]
	switch {
	case len(r.samples) == 0:
		return inconclusive("No sample is from the phase: Prometheus last scraped the metric %s before it. %s", format.Duration(r.span.From-scrapedAt(last)), remedy)
	case last.Age > max(blindLimit, r.span.Length()/2):
		return inconclusive("Prometheus did not scrape the metric in the last %s of the phase. %s", format.Duration(r.span.To-scrapedAt(last)), remedy)
	}
	return finding{}
}

// blind objects if the samples leave too much of the span unseen.
func (r readings) blind(ev *evaluation, samples []*history.Sample) finding {
	var longest facts.Span
	seen := r.span.From
	for _, sample := range append(samples, &history.Sample{Span: history.Span{Start: r.span.To}}) {
		if sample.Start-seen > longest.Length() {
			longest = facts.Span{From: seen, To: sample.Start}
		}
		seen = sample.End
	}
	if len(samples) > 0 && longest.Length() <= blindLimit {
		return finding{}
	}
	cause := cmp.Or(r.failure, "no series matched, or its value was NaN")
	return ev.excuse(ev.RunnerExplains(longest, longest.Length()-blindLimit), inconclusive("The metric gave no value for %s of the phase: %s", format.Duration(longest.Length()), cause))
}

func valueOf(series history.Series) float64 {
	value, err := strconv.ParseFloat(series.Value, 64)
	if err != nil {
		return math.NaN()
	}
	return value
}

// meets reports whether a value passes the comparisons. NaN passes none.
func (c *Metric) meets(value float64) bool {
	return !math.IsNaN(value) && (c.Equals == nil || value == *c.Equals) && (c.Above == nil || value > *c.Above) && (c.Below == nil || value < *c.Below)
}

func (c *Metric) condition() string {
	var parts []string
	for _, limit := range []struct {
		word  string
		value *float64
	}{{"equal to ", c.Equals}, {"above ", c.Above}, {"below ", c.Below}} {
		if limit.value != nil {
			parts = append(parts, limit.word+strconv.FormatFloat(*limit.value, 'g', -1, 64))
		}
	}
	if c.Increases {
		parts = append(parts, "higher than at the start of the phase")
	}
	return strings.Join(parts, " and ")
}
