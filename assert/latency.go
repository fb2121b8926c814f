package assert

import (
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// latencyLimit is a time that a share of the requests must keep to.
type latencyLimit struct {
	name  string
	share float64
	limit time.Duration
}

// judge has no objection if the limit holds. A straddling request counts only if it was already over the limit.
func (l latencyLimit) judge(ev *evaluation, ended, straddling []*facts.Request) finding {
	var times []time.Duration
	var over []*facts.Request
	var excused int
	var lag time.Duration
	note := func(request *facts.Request, until history.Time) {
		due := request.Due
		times = append(times, until-due)
		timedOut := request.Outcome == facts.TimedOut && until == request.End
		if until-due <= l.limit && !timedOut {
			return
		}
		over = append(over, request)
		own := request.Lag() + ev.RunnerStalled(facts.Span{From: request.Sent, To: until})
		// The runner's lag is known exactly, its stalls only to within their threshold.
		if !timedOut && until-due-own <= l.limit+min(own, facts.ClockSlack) {
			excused, lag = excused+1, max(lag, own)
		}
	}
	for _, request := range ended {
		note(request, request.End)
	}
	for _, request := range straddling {
		if ev.conditionsEnd-request.Due > l.limit {
			note(request, ev.conditionsEnd)
		}
	}
	n, allowed := len(times), len(times)-facts.Rank(len(times), l.share)
	switch {
	case n == 0:
		return finding{}
	case l.share < 1 && n < facts.MinSample && (len(over) < n || n < 3):
		return tooFew(n, l.name)
	case len(over) <= allowed:
		return finding{}
	}
	value := facts.Sorted(times).Quantile(l.share)
	ev.measureTime(l.name, value)
	ev.citeRequests(over...)
	f := fail("%s was %s, and should be at most %s: %d of %s took longer or timed out.", l.name, format.Duration(value), format.Duration(l.limit), len(over), format.Count(n, "request"))
	if len(over)-excused <= allowed {
		return ev.excuse(lag, f)
	} else if l.share < 1 {
		return ev.provisional(f)
	}
	return f
}
