package assert

import (
	"cmp"
	"math"
	"slices"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/timeline"
)

func (c *Metric) judge(q *inquiry) finding {
	deadline := q.deadline(c.Within)
	variants := c.variantsIn(q.History)
	switch {
	case len(variants) == 0:
		return unsure("The run took no reading of %s.", c.subject())
	case len(variants) > 1:
		return unsure("The run read %s in %d ways that differ only in a secret, which the history does not hold. Give chaos check the scenario file too.", c.subject(), len(variants))
	}
	r := c.read(q, timeline.Span{From: q.window.From, To: min(deadline, q.span.To)}, variants[0])
	q.count("readings", len(r.samples))
	low, high := math.Inf(1), math.Inf(-1)
	for _, sample := range r.samples {
		for _, series := range sample.Series {
			if value := valueOf(series); !math.IsNaN(value) {
				low, high = min(low, value), max(high, value)
			}
		}
	}
	q.measure("min", low)
	q.measure("max", high)
	if c.Always {
		return c.throughout(q, r, deadline)
	}
	if f := c.sometime(q, r); f.decided() {
		return f
	}
	if objection := cmp.Or(r.blind(q, r.answered), r.stale()); objection.decided() {
		return objection
	}
	switch {
	case low <= high:
		return q.missed(deadline, "%s was between %v and %v for %s, and never %s.", c.subject(), low, high, q.since(r.span.To), c.condition())
	case c.meets(0) && !c.Increases:
		return unsure("No series of %s had a value in the phase, and a missing series is not 0. Check the name and labels.", c.subject())
	}
	return q.missed(deadline, "No series of %s had a value within %s, so none was %s. Check the name and labels; some series appear only with their first event.",
		c.subject(), q.since(deadline), c.condition())
}

func (c *Metric) throughout(q *inquiry, r readings, deadline history.Time) finding {
	for _, sample := range r.samples {
		numbers := slices.DeleteFunc(slices.Clone(sample.Series), func(s history.Series) bool { return math.IsNaN(valueOf(s)) })
		if i := slices.IndexFunc(numbers, func(s history.Series) bool { return !c.meets(valueOf(s)) }); i >= 0 {
			q.citeSpan(q.Close(sample.Span))
			return fail("%s was %s after %s, but should have been %s throughout.", c.nameOf(numbers[i], sample), numbers[i].Value, q.since(sample.End), c.condition())
		}
	}
	if objection := cmp.Or(r.stale(), r.blind(q, withValues(r.answered))); objection.decided() {
		return objection
	}
	f := pass("%s was %s in all %d readings.", c.subject(), c.condition(), len(withValues(r.samples)))
	if q.span.To < deadline {
		return q.atEnd(f)
	}
	return f
}

func withValues(samples []*history.Sample) []*history.Sample {
	return slices.DeleteFunc(slices.Clone(samples), func(sample *history.Sample) bool {
		return !slices.ContainsFunc(sample.Series, func(s history.Series) bool { return !math.IsNaN(valueOf(s)) })
	})
}

// sometime is undecided if no reading meets the condition. Several series must agree on a comparison, since the
// check may be about any of them.
func (c *Metric) sometime(q *inquiry, r readings) (f finding) {
	if c.Increases {
		return c.increase(q, r)
	}
	for _, sample := range r.samples {
		met := slices.DeleteFunc(slices.Clone(sample.Series), func(s history.Series) bool { return !c.meets(valueOf(s)) })
		switch len(met) {
		case 0:
		case len(sample.Series):
			c.citeMet(q, met[0], sample)
			return pass("%s was %s after %s, which is %s.", c.nameOf(met[0], sample), met[0].Value, q.since(sample.End), c.condition())
		default:
			f = unsure("%s was %s, but %d other series of %s were not %s. Choose one with labels, or aggregate them with promql.",
				met[0].Labels, met[0].Value, len(sample.Series)-len(met), c.subject(), c.condition())
		}
	}
	return f
}

func (c *Metric) citeMet(q *inquiry, series history.Series, sample *history.Sample) {
	q.citeSpan(q.Close(sample.Span))
	q.measure("value", valueOf(series))
	q.measureTime("met_after", sample.End-q.span.From)
}

func (c *Metric) nameOf(series history.Series, among *history.Sample) string {
	if len(among.Series) > 1 {
		return series.Labels
	}
	return c.subject()
}
