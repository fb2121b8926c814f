package assert

import (
	"cmp"
	"math"
	"slices"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
)

func (c *Metric) judge(ev *evaluation) finding {
	deadline := ev.deadline(c.Within)
	variants := c.variantsIn(ev.History)
	switch {
	case len(variants) == 0:
		return inconclusive("The run took no reading of %s.", c.subject())
	case len(variants) > 1:
		return inconclusive("The run read %s in %d ways that differ only in a secret, which the history does not hold. Give chaos check the scenario file too.", c.subject(), len(variants))
	}
	r := c.read(ev, facts.Span{From: ev.window.From, To: min(deadline, ev.span.To)}, variants[0])
	ev.count("readings", len(r.samples))
	low, high := math.Inf(1), math.Inf(-1)
	for _, sample := range r.samples {
		for _, series := range sample.Series {
			if value := valueOf(series); !math.IsNaN(value) {
				low, high = min(low, value), max(high, value)
			}
		}
	}
	ev.measure("min", low)
	ev.measure("max", high)
	if c.Always {
		return c.throughout(ev, r, deadline)
	}
	if f := c.sometime(ev, r); f.decided() {
		return f
	}
	if objection := cmp.Or(r.blind(ev, r.answered), r.stale()); objection.decided() {
		return objection
	}
	switch {
	case low <= high:
		return ev.missed(deadline, "%s was between %v and %v for %s, and never %s.", c.subject(), low, high, ev.since(r.span.To), c.condition())
	case c.meets(0) && !c.Increases:
		return inconclusive("No series of %s had a value in the phase, and a missing series is not 0. Check the name and labels.", c.subject())
	}
	return ev.missed(deadline, "No series of %s had a value within %s, so none was %s. Check the name and labels; some series appear only with their first event.",
		c.subject(), ev.since(deadline), c.condition())
}

func (c *Metric) throughout(ev *evaluation, r readings, deadline history.Time) finding {
	for _, sample := range r.samples {
		numbers := slices.DeleteFunc(slices.Clone(sample.Series), func(s history.Series) bool { return math.IsNaN(valueOf(s)) })
		if i := slices.IndexFunc(numbers, func(s history.Series) bool { return !c.meets(valueOf(s)) }); i >= 0 {
			ev.citeSpan(ev.Close(sample.Span))
			return fail("%s was %s after %s, but should have been %s throughout.", c.nameOf(numbers[i], sample), numbers[i].Value, ev.since(sample.End), c.condition())
		}
	}
	if objection := cmp.Or(r.stale(), r.blind(ev, withValues(r.answered))); objection.decided() {
		return objection
	}
	f := pass("%s was %s in all %d readings.", c.subject(), c.condition(), len(withValues(r.samples)))
	if ev.span.To < deadline {
		return ev.provisional(f)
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
func (c *Metric) sometime(ev *evaluation, r readings) (f finding) {
	if c.Increases {
		return c.increase(ev, r)
	}
	for _, sample := range r.samples {
		met := slices.DeleteFunc(slices.Clone(sample.Series), func(s history.Series) bool { return !c.meets(valueOf(s)) })
		switch len(met) {
		case 0:
		case len(sample.Series):
			c.citeMet(ev, met[0], sample)
			return pass("%s was %s after %s, which is %s.", c.nameOf(met[0], sample), met[0].Value, ev.since(sample.End), c.condition())
		default:
			f = inconclusive("%s was %s, but %d other series of %s were not %s. Choose one with labels, or aggregate them with promql.",
				met[0].Labels, met[0].Value, len(sample.Series)-len(met), c.subject(), c.condition())
		}
	}
	return f
}

func (c *Metric) citeMet(ev *evaluation, series history.Series, sample *history.Sample) {
	ev.citeSpan(ev.Close(sample.Span))
	ev.measure("value", valueOf(series))
	ev.measureTime("met_after", sample.End-ev.span.From)
}

func (c *Metric) nameOf(series history.Series, among *history.Sample) string {
	if len(among.Series) > 1 {
		return series.Labels
	}
	return c.subject()
}
