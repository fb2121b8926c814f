package facts

import (
	"cmp"
	"time"
)

// Load is how well the runner kept to its schedule.
type Load struct {
	// Of the requests that were Due, Unsent were not sent at all, and Late ones over a second late, by up to Lag.
	Due, Unsent, Late int
	Lag               time.Duration
	// Error is why the first could not be sent.
	Error string
}

// lateAfter is far more than a runner that keeps up is ever behind.
const lateAfter = time.Second

// Load looks at the chosen requests that were due in the span.
func (r *Run) Load(s Span, chosen TrafficSet) Load {
	var l Load
	for request := range r.DueIn(s, chosen) {
		l.Due++
		if request.Lag() > lateAfter {
			l.Late, l.Lag = l.Late+1, max(l.Lag, request.Lag())
		}
	}
	for _, request := range r.Unsent {
		if s.Has(request.Due) && chosen.Has(request) {
			l.Due, l.Unsent, l.Error = l.Due+1, l.Unsent+1, cmp.Or(l.Error, request.Response.Error)
		}
	}
	return l
}

// FellShort reports whether the target got another load than the scenario's. A tenth may be late, as after one pause.
func (l Load) FellShort() bool { return l.Unsent > 0 || l.Late*10 > l.Due }
