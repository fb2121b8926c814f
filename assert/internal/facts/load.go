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
	add := func(request *Request) {
		l.Due++
		switch {
		case request.Outcome == notSent:
			l.Unsent, l.Error = l.Unsent+1, cmp.Or(l.Error, request.Response.Error)
		case request.Lag() > lateAfter:
			l.Late, l.Lag = l.Late+1, max(l.Lag, request.Lag())
		}
	}
	requests := r.DueIn(s, chosen)
	if r.outlineOf != nil {
		requests = r.fetchRequests(s, chosen)
	}
	for request := range requests {
		add(request)
	}
	for _, request := range r.Unsent {
		if s.Has(request.Due) && chosen.Has(request) {
			add(request)
		}
	}
	return l
}

// FellShort reports whether the target got another load than the scenario's. A tenth may be late, as after one pause.
func (l Load) FellShort() bool { return l.Unsent > 0 || l.Late*10 > l.Due }
