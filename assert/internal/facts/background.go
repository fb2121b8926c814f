package facts

import (
	"cmp"
	"iter"
	"slices"
	"time"
)

// InBackground yields the calls that began in the span and that no request causes. In a run without traffic, that is
// all of them.
func (d *Dependency) InBackground(s Span) iter.Seq[*Call] {
	return d.filter(s, func(c *Call) bool { return len(d.Requests) == 0 || c.Background() })
}

// BackgroundAttempts follows the work that began in the background in the window.
func (d *Dependency) BackgroundAttempts(window Span, conditionsEnd Time) *Attempts {
	routine := map[uint64]bool{}
	for call := range d.InBackground(Until(min(d.Baseline.To, window.From))) {
		if call.Succeeded && len(routine) < MaxMemo {
			routine[call.Content] = true
		}
	}
	var work []*Call
	var failedRoutine, preliminary *Call
	for call := range d.InBackground(Span{window.From, conditionsEnd}) {
		switch {
		case call.Preliminary():
			preliminary = cmp.Or(preliminary, call)
		case call.upkeep():
		case !routine[call.Content]:
			work = append(work, call)
		case call.Troubled:
			failedRoutine = cmp.Or(failedRoutine, call)
		}
	}
	a := &Attempts{Dependency: d, Indistinct: preliminary}
	// A health check beside real work does not keep that work from being judged.
	if !slices.ContainsFunc(work, func(c *Call) bool { return c.Troubled }) {
		a.Indistinct = cmp.Or(preliminary, failedRoutine)
	}
	a.groupByContent(work, window)
	a.count()
	return a
}

// groupByContent takes a call for a retry if the same one has just failed. Only success is sure to end a series,
// unless the target goes on to other work for longer than it ever paused.
func (a *Attempts) groupByContent(calls []*Call, window Span) {
	failing := map[uint64]int{}
	var longestPause time.Duration
	for _, call := range calls {
		i, retry := failing[call.Content]
		switch {
		case retry:
			longestPause = max(longestPause, call.From-a.Series[i].Life.To)
		case window.Has(call.From):
			i, a.Series = len(a.Series), append(a.Series, Series{Life: call.Span})
		default:
			continue
		}
		series := &a.Series[i]
		series.Calls, series.Life.To, series.Complete = append(series.Calls, call), call.To, call.Succeeded
		failing[call.Content] = i
		if call.Succeeded {
			delete(failing, call.Content)
		}
	}
	for _, i := range failing {
		// Backoff seldom more than doubles, so three times the longest pause leaves room for the next.
		a.Series[i].Complete = calls[len(calls)-1].From > a.Series[i].Life.To+3*longestPause+ReactionTime
	}
}
