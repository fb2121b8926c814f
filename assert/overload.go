package assert

import (
	"cmp"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// delivery is how well the runner kept to its schedule.
type delivery struct {
	due, unsent, late int
	lag               time.Duration
	cause             string
}

func (d delivery) fellShort() bool { return d.unsent > 0 || d.late*10 > d.due }

func deliveryOf(run *timeline.Run, span timeline.Span, chosen timeline.Set) delivery {
	d := delivery{lag: time.Millisecond}
	for i := range run.Requests {
		if request := &run.Requests[i]; span.Has(request.Due) && chosen[run.Kind(int32(i))] {
			if d.due++; request.Outcome == history.NotSent {
				d.unsent, d.cause = d.unsent+1, cmp.Or(d.cause, run.Response(int32(i)).Error)
			} else if behind := run.Lag(int32(i)); behind > time.Second {
				d.late, d.lag = d.late+1, max(d.lag, behind)
			}
		}
	}
	return d
}

// overload finds the phases whose load was not delivered: some request was not sent, or a tenth were a second late.
func (t *trial) overload() []Result {
	var results []Result
	for _, phase := range t.Phases {
		d := deliveryOf(t.Run, t.Close(phase.Span), t.Select())
		if !d.fellShort() {
			continue
		}
		f := unsure("chaos sent %d of %s over a second late, by up to %s.", d.late, say.Count(d.due, "request"), say.Time(d.lag))
		if d.unsent > 0 {
			f = unsure("chaos could not send %d of %s (%s).", d.unsent, say.Count(d.due, "request"), cmp.Or(d.cause, "it lacked the means"))
		}
		f.message += " This machine did not deliver the load. Lower the rate, or use a less busy machine."
		result := t.about("load", "", phase.Start, f)
		result.Measured = map[string]float64{"not_sent": float64(d.unsent), "late": float64(d.late), "runner_lag_ms": float64(d.lag.Milliseconds())}
		results = append(results, result)
	}
	return results
}

// overloaded makes a failure inconclusive if the runner could not keep up, since its proxies were then slow as well.
// Browser traffic does not count: a page that hangs is enough to use up its tabs.
func (q *inquiry) overloaded(check Check, f finding) finding {
	if !q.excusable(check, f) {
		return f
	}
	counted := q.Select()
	for kind := range counted {
		counted[kind] = q.TrafficOf(kind).Kind != history.BrowserTraffic
	}
	if deliveryOf(q.Run, q.span, counted).fellShort() {
		return unsure("%s. But chaos could not keep up with the load, which could explain that. Run it again at a lower rate.", f.measurement())
	}
	return f
}
