package facts

import (
	"cmp"
	"iter"
	"slices"
	"time"
)

// Series is the attempts of one request at one thing.
type Series struct {
	// Request is nil for work in the background, whose attempts are known by their content.
	Request *Request
	// Life is that of the request, or else the time from the first call to the end of the last.
	Life Span
	// Calls include those that only may be attempts, such as replays and failed logins. Attempts leaves them out.
	Calls    []*Call
	Attempts int
	// Complete means that it came to its end under the phase's conditions, and can have had no other attempt.
	Complete bool
	// GaveUp means that it is complete, and that no attempt succeeded.
	GaveUp bool
}

// Replays counts the calls that may be a client library's own.
func (s Series) Replays() (n int) {
	for _, call := range s.Calls {
		if call.Replay {
			n++
		}
	}
	return n
}

// MostAttempts is how many attempts it can have had, replays aside.
func (s Series) MostAttempts() int { return len(s.Calls) - s.Replays() }

// Disturbed is that of its request; see [Request.Disturbed].
func (s Series) Disturbed() time.Duration {
	if s.Request == nil {
		return 0
	}
	return s.Request.Disturbed()
}

// Attempts are those of the requests that were due in a window.
type Attempts struct {
	*Dependency
	Series []Series
	// Longest has the most attempts, and GaveUp counts the series that ran out of them.
	Longest Series
	GaveUp  int
	// Earlier is the longest series of a request that was due before the window. It has only the calls from then on.
	Earlier Series
	// MostAttempts is the highest of any series.
	MostAttempts int
	// Unattributed are the starts of the calls whose request is not known.
	Unattributed Moments
	// Unawaited counts the calls that no request waited for.
	Unawaited int
	// Indistinct is a failed call in the background whose repeats cannot be told from new work, or nil.
	Indistinct *Call
}

// seriesKey is equal for the calls of one series.
type seriesKey struct {
	request, route int
	content        uint64
}

func (k seriesKey) compare(o seriesKey) int {
	return cmp.Or(cmp.Compare(k.request, o.request), cmp.Compare(k.route, o.route), cmp.Compare(k.content, o.content))
}

// Attempts follows the chosen requests of the window. conditionsEnd is when the conditions of their phase ended.
func (d *Dependency) Attempts(window Span, chosen TrafficSet, conditionsEnd Time) *Attempts {
	if len(d.Requests) == 0 {
		return d.BackgroundAttempts(window, conditionsEnd)
	}
	a := &Attempts{Dependency: d}
	a.groupByRequest(window, chosen, conditionsEnd)
	a.count()
	return a
}

func (a *Attempts) count() {
	for i := range a.Series {
		series := &a.Series[i]
		series.GaveUp, series.Attempts = series.Complete, countAttempts(series.Calls)
		for _, call := range series.Calls {
			if call.Succeeded && (series.Request == nil || call.From > series.Life.To || a.InTime(call, series.Request)) {
				series.GaveUp = false
			}
		}
		if series.GaveUp {
			a.GaveUp++
		}
		if series.Attempts > a.Longest.Attempts || a.Longest.Calls == nil {
			a.Longest = *series
		}
		a.MostAttempts = max(a.MostAttempts, series.MostAttempts())
	}
}

func countAttempts(calls []*Call) (n int) {
	for _, call := range calls {
		if call.Attempt() {
			n++
		}
	}
	return n
}

// member is a call, and the series that it belongs to.
type member struct {
	seriesKey
	call *Call
}

func (a *Attempts) groupByRequest(window Span, chosen TrafficSet, conditionsEnd Time) {
	ownerOf, usages := a.Owners(Span{window.From, conditionsEnd}), a.routeUsages()
	troubled, preliminaries := map[*Route]bool{}, false
	for call := range a.CausedBy(Since(window.From), chosen) {
		troubled[call.Route] = troubled[call.Route] || call.Troubled
		preliminaries = preliminaries || call.Preliminary()
	}
	var members []member
	for call := range a.CausedBy(Since(window.From), chosen) {
		owner, usage := ownerOf(call), usages[call.Route]
		switch {
		case call.upkeep() && call.Succeeded:
		case !troubled[call.Route] && !preliminaries:
			// What never failed was not retried, however often a request asks for it.
		case owner == nil || usage.repeats:
			if call.From < conditionsEnd {
				a.Unattributed = append(a.Unattributed, call.From)
			}
			if call.Attribution == NoRequest && window.Has(call.From) {
				a.Unawaited++
			}
		case chosen.Has(owner) && owner.Due < window.To:
			key := seriesKey{request: int(owner.Index), route: call.Route.index}
			// A retry may differ in a timestamp or a nonce, so calls are told apart by content only where they must be.
			if usage.calls > 1 {
				key.content = call.Content
			}
			members = append(members, member{key, call})
		}
	}
	if preliminaries {
		joinPreliminaries(members)
	}
	slices.SortStableFunc(members, func(x, y member) int { return x.compare(y.seriesKey) })
	calls, first := make([]*Call, len(members)), 0
	for i, m := range members {
		calls[i] = m.call
		if i+1 < len(members) && m.seriesKey == members[i+1].seriesKey {
			continue
		}
		request := m.call.Request
		series := Series{Request: request, Life: request.Life(), Calls: calls[first : i+1]}
		first = i + 1
		if window.Has(request.Due) {
			series.Complete = request.Answered() && request.End <= conditionsEnd && a.Unattributed.In(request.Life()) == 0
			a.Series = append(a.Series, series)
			continue
		}
		series.Attempts = countAttempts(series.Calls)
		if series.Attempts > a.Earlier.Attempts {
			a.Earlier = series
		}
	}
}

// joinPreliminaries moves each failed connect or login into the series of the work that it was for: the work of its
// request that had just failed, or else the next. members are in the order of time.
func joinPreliminaries(members []member) {
	const noWorkSeen = -1
	latestWork, waiting := map[int]member{}, map[int][]*member{}
	for i := range members {
		m := &members[i]
		switch latest := latestWork[m.request]; {
		case !m.call.Preliminary():
			for _, preliminary := range waiting[m.request] {
				preliminary.seriesKey = m.seriesKey
			}
			delete(waiting, m.request)
			latestWork[m.request] = *m
		case latest.call != nil && !latest.call.Succeeded:
			m.seriesKey = latest.seriesKey
		default:
			m.seriesKey = seriesKey{request: m.request, route: noWorkSeen}
			waiting[m.request] = append(waiting[m.request], m)
		}
	}
}

// Pause is the wait before a retry.
type Pause struct {
	// Span starts when the attempt before ended or, if the target left that connected, when it began.
	Span
	Retry *Call
	// Asked is what Retry-After asked for.
	Asked time.Duration
}

// Pauses yields the pauses of a series in order.
func (r *Run) Pauses(series Series) iter.Seq[Pause] {
	return func(yield func(Pause) bool) {
		for i := 1; i < len(series.Calls); i++ {
			before, retry := series.Calls[i-1], series.Calls[i]
			if !retry.Attempt() {
				continue
			}
			pause := Pause{Span: Span{before.From, retry.From}, Retry: retry, Asked: before.RetryAfter()}
			if r.running(Span{retry.From, before.To}) <= ClockSlack {
				pause.From = min(before.To, retry.From)
			}
			if !yield(pause) {
				return
			}
		}
	}
}
