package assert

import (
	"math"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/format"
)

// increase is undecided if no series rose. One that rises is enough, as their sum would show.
func (c *Metric) increase(ev *evaluation, r readings) finding {
	if len(r.samples) == 0 {
		return finding{}
	}
	if r.before == nil || r.before.End < r.span.From-blindLimit {
		return c.riseFrom(ev, r.samples[0], r.samples)
	}
	// What Prometheus had as the phase began may lack a rise that an earlier fault caused.
	unseen := r.span.From - max(scrapedAt(r.before), min(ev.FirstDisturbance(), r.span.From))
	if r.before.Age == 0 || unseen <= blindLimit {
		return c.riseFrom(ev, r.before, r.samples)
	}
	if f := c.riseFrom(ev, r.samples[0], r.samples); f.verdict == Pass {
		return f
	}
	if c.riseFrom(ev, r.before, r.samples).decided() {
		return inconclusive("%s rose between two scrapes, the first of them %s before the phase, so it may have risen in an earlier one. Shorten the scrape interval, or read the service's own page with url and name.",
			c.subject(), format.Duration(r.span.From-scrapedAt(r.before)))
	}
	return finding{}
}

// riseFrom counts from 0 for a series that was not there at the start, since many counters appear with their first
// event, and for a counter that fell, since its process has restarted.
func (c *Metric) riseFrom(ev *evaluation, start *history.Sample, samples []*history.Sample) (f finding) {
	from := map[string]float64{}
	for _, series := range start.Series {
		from[series.Labels] = valueOf(series)
	}
	restarted := map[string]bool{}
	for _, sample := range samples {
		for _, series := range sample.Series {
			value, name := valueOf(series), c.nameOf(series, sample)
			if series.Counter && value < from[series.Labels] {
				from[series.Labels], restarted[series.Labels] = 0, true
				// A sum falls to what its other series have counted, not to 0.
				if isAggregate(series) {
					from[series.Labels] = value
					f = inconclusive("%s fell to %s after %s, as it does when a service restarts, which hides whether it also rose. Leave out the sum, or ask for increase() above 0.",
						name, series.Value, ev.since(sample.End))
				}
			}
			if math.IsNaN(from[series.Labels]) {
				from[series.Labels] = value
			}
			if !c.meets(value) || value <= from[series.Labels] {
				continue
			}
			c.citeMet(ev, series, sample)
			if restarted[series.Labels] {
				return pass("%s was reset, as by a restart, and had risen again to %s after %s.", name, series.Value, ev.since(sample.End))
			}
			return pass("%s was %s after %s, which is %s.", name, series.Value, ev.since(sample.End), c.condition())
		}
	}
	return f
}

// isAggregate goes by the metric's name, which PromQL drops from whatever it computes.
func isAggregate(series history.Series) bool { return series.Labels == "" || series.Labels[0] == '{' }
