package assert

import (
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// latencyLimit is a time that a share of the requests must keep to. Zero is no limit.
type latencyLimit struct {
	name  string
	share float64
	limit time.Duration
}

// latencyTally compares requests with a limit.
type latencyTally struct {
	latencyLimit
	ev    *evaluation
	times facts.Histogram
	over  requestCount
	// excused counts those of over that the runner, which was late by up to lag, may have kept from the limit.
	excused int
	lag     time.Duration
}

// add takes a request that waited until then.
func (t *latencyTally) add(request *facts.Request, until history.Time) {
	waited := until - request.Due
	t.times.Add(waited)
	timedOut := request.Outcome == facts.TimedOut && until == request.End
	if waited <= t.limit && !timedOut {
		return
	}
	t.over.add(request)
	own := request.Lag() + t.ev.RunnerStalled(facts.Span{From: request.Sent, To: until})
	// The runner's lag is known exactly, its stalls only to within their threshold.
	if !timedOut && waited-own <= t.limit+min(own, facts.ClockSlack) {
		t.excused, t.lag = t.excused+1, max(t.lag, own)
	}
}

// verdict has no objection if the limit holds. A straddling request counts only if it was already over the limit.
func (t *latencyTally) verdict(straddling []*facts.Request) finding {
	ev := t.ev
	for _, request := range straddling {
		if ev.conditionsEnd-request.Due > t.limit {
			t.add(request, ev.conditionsEnd)
		}
	}
	n, over := t.times.Count, t.over.count
	allowed := n - facts.Rank(n, t.share)
	switch {
	case n == 0:
		return finding{}
	case t.share < 1 && n < facts.MinSample && (over < n || n < 3):
		return tooFew(n, t.name)
	case over <= allowed:
		return finding{}
	}
	value := t.times.Quantile(t.share)
	ev.measureTime(t.name, value)
	ev.citeRequests(t.over.first...)
	f := fail("%s was %s, and should be at most %s: %d of %s took longer or timed out.", t.name, format.Duration(value), format.Duration(t.limit), over, format.Count(n, "request"))
	if over-t.excused <= allowed {
		return ev.excuse(t.lag, f)
	} else if t.share < 1 {
		return ev.provisional(f)
	}
	return f
}
