package assert

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// blindLimit is the longest time without a reading that still counts as having watched a metric.
const blindLimit = time.Second

// readings are the samples of one metric that were answered in a span.
type readings struct {
	span    timeline.Span
	samples []*history.Sample
	// before is the last that was answered before the span, if any was.
	before   *history.Sample
	failure  string
	recorded bool
}

func (c *Metric) read(q *inquiry, span timeline.Span) readings {
	r, key := readings{span: span}, c.Key()
	for i := range q.Samples {
		sample := &q.Samples[i]
		if sample.Query != key {
			continue
		}
		switch r.recorded = true; {
		case sample.End > span.To:
		case sample.Error != "":
			r.failure = sample.Error
		case sample.Start < span.From:
			r.before = sample
		default:
			r.samples = append(r.samples, sample)
		}
	}
	return r
}

// blind objects if the samples leave too much of the span unseen.
func (r readings) blind(q *inquiry, samples []*history.Sample) finding {
	var longest timeline.Span
	seen := r.span.From
	for _, sample := range append(samples, &history.Sample{Span: history.Span{Start: r.span.To}}) {
		if sample.Start-seen > longest.Length() {
			longest = timeline.Span{From: seen, To: sample.Start}
		}
		seen = sample.End
	}
	if len(samples) > 0 && longest.Length() <= blindLimit {
		return finding{}
	}
	cause := cmp.Or(r.failure, "no series matched, or its value was NaN")
	return q.stalled(q.Excuse(longest, longest.Length()-blindLimit), unsure("The metric gave no value for %s of the phase: %s", say.Time(longest.Length()), cause))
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
