package assert

import (
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/stats"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// latencyLimit is a time that a share of the requests must keep to.
type latencyLimit struct {
	name  string
	share float64
	limit time.Duration
}

// judge has no objection if the limit holds. A straddling request counts only if it was already over the limit.
func (l latencyLimit) judge(q *inquiry, ended, straddling []int32) finding {
	var times []time.Duration
	var over []int32
	var excused int
	var lag time.Duration
	note := func(request int32, until history.Time) {
		due := q.Requests[request].Due
		times = append(times, until-due)
		timedOut := q.Requests[request].Outcome == history.TimedOut && until == q.Ended(request)
		if until-due <= l.limit && !timedOut {
			return
		}
		over = append(over, request)
		own := q.Lag(request) + q.Stalled(timeline.Span{From: q.Sent(request), To: until})
		// The runner's lag is known exactly, its stalls only to within their threshold.
		if !timedOut && until-due-own <= l.limit+min(own, timeline.Blur) {
			excused, lag = excused+1, max(lag, own)
		}
	}
	for _, request := range ended {
		note(request, q.Ended(request))
	}
	for _, request := range straddling {
		if q.change-q.Requests[request].Due > l.limit {
			note(request, q.change)
		}
	}
	n, allowed := len(times), len(times)-stats.Rank(len(times), l.share)
	switch {
	case n == 0:
		return finding{}
	case l.share < 1 && n < minSample && (len(over) < n || n < 3):
		return tooFew(n, l.name)
	case len(over) <= allowed:
		return finding{}
	}
	value := stats.Sort(times).Quantile(l.share)
	q.measureTime(l.name, value)
	q.citeRequests(over...)
	f := fail("%s was %s, and should be at most %s: %d of %s took longer or timed out.", l.name, say.Time(value), say.Time(l.limit), len(over), say.Count(n, "request"))
	if len(over)-excused <= allowed {
		return q.stalled(lag, f)
	} else if l.share < 1 {
		return q.atEnd(f)
	}
	return f
}
