package assert

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// evaluation is one check at work on one phase.
type evaluation struct {
	*facts.Run
	index int
	phase history.Phase
	// span is the phase, and window the part of it that the check looks at.
	span, window facts.Span
	// conditionsEnd is when the phase's faults ended, or the recording did.
	conditionsEnd history.Time

	support
	// wantsSerialRun means that requests sent one at a time, or more of them, could settle the check.
	wantsSerialRun bool
	notes          *notes
}

// notes pass between a check and those who judge it on a run that is long, or still going. Copies of an evaluation
// share them.
type notes struct {
	// laterPart means that the window is only a part of the check's, and not the first.
	laterPart bool
	// goodBefore is the longest time in which requests were good before that part, and goodAfter how long they
	// stayed so after it.
	goodBefore, goodAfter time.Duration
	// lapsed means that some requests of the window were not yet good, or no longer.
	lapsed bool
	// needsWholeRun means that the part lacks records which could change the verdict.
	needsWholeRun bool
	// deadline is when the check's `within` runs out, or 0.
	deadline history.Time
}

func newEvaluation(run *facts.Run, index int) *evaluation {
	span := run.Close(run.Phases[index].Span)
	return &evaluation{
		Run: run, index: index, phase: run.Phases[index], span: span, window: span,
		conditionsEnd: run.ConditionsEnd(index), support: newSupport(), notes: &notes{},
	}
}

// skip leaves the start of the phase out of the window.
func (ev *evaluation) skip(d time.Duration) { ev.window.From = min(ev.span.From+d, ev.span.To) }

// apart returns a copy with figures and evidence of its own, for one of several things of which the worst is reported.
func (ev *evaluation) apart() *evaluation {
	own := *ev
	own.support = newSupport()
	return &own
}

// provisional holds back a finding that the rest of a running phase could still overturn.
func (ev *evaluation) provisional(f finding) finding {
	if ev.phase.Unfinished && f.decided() {
		return inconclusive("So far: %s", f.message)
	}
	return f
}

// deadline is when `within` runs out.
func (ev *evaluation) deadline(within time.Duration) history.Time {
	switch {
	case within > 0:
		ev.notes.deadline = ev.span.From + within
	case ev.phase.Unfinished:
		ev.notes.deadline = max(ev.span.To, ev.span.From+ev.phase.Planned)
	default:
		ev.notes.deadline = ev.span.To
	}
	return ev.notes.deadline
}

// since writes a moment as the time from the start of the phase.
func (ev *evaluation) since(t history.Time) string { return format.Duration(t - ev.span.From) }

// sinceBaseline runs from the end of the baseline, or from the start of a phase in it.
func (ev *evaluation) sinceBaseline(until history.Time) facts.Span {
	return facts.Span{From: min(ev.Baseline.To, ev.span.From), To: until}
}

// missed fails for something that had not happened by the deadline, if the run lasted that long.
func (ev *evaluation) missed(deadline history.Time, text string, args ...any) finding {
	f := fail(text, args...)
	if ev.End < deadline-facts.ClockSlack {
		return inconclusive("%s. But the run ended after %s of that time.", f.observation(), ev.since(ev.End))
	}
	// It may have been about to happen, if the runner lost most of the last second.
	lastSecond := facts.Span{From: max(ev.span.From, deadline-time.Second), To: deadline}
	if lag := ev.RunnerStalled(lastSecond); lag > lastSecond.Length()/2 {
		return ev.excuse(lag, f)
	}
	return f
}

// late fails for something that happened after the deadline, unless the runner may have delayed it.
func (ev *evaluation) late(at, deadline history.Time, text string, args ...any) finding {
	return ev.excuse(ev.RunnerExplains(facts.Span{From: ev.span.From, To: at}, at-deadline), fail(text, args...))
}

// straddles reports whether a request was in flight when the faults changed or the recording stopped.
func (ev *evaluation) straddles(request *facts.Request) bool {
	return request.Outcome == facts.Pending || request.End > ev.conditionsEnd
}

// requests returns the chosen ones of the window that ended under the phase's conditions, and those that did not.
func (ev *evaluation) requests(chosen facts.TrafficSet) (ended, straddling []*facts.Request) {
	for request := range ev.DueIn(ev.window, chosen) {
		if ev.straddles(request) {
			straddling = append(straddling, request)
		} else {
			ended = append(ended, request)
		}
	}
	return ended, straddling
}

// sweep is requests for a window of any length. It shows visit those that ended, and keeps only the others. Of these,
// the overdue ones had waited for longer than allowed; see [evaluation.overdue].
func (ev *evaluation) sweep(chosen facts.TrafficSet, allowed time.Duration, visit func(*facts.Request)) (straddling, overdue []*facts.Request) {
	var slowest []*facts.Request
	for request := range ev.DueIn(ev.window, chosen) {
		if ev.straddles(request) {
			straddling = append(straddling, request)
			continue
		}
		visit(request)
		if request.Answered() && (slowest == nil || request.Life().Length() > slowest[0].Life().Length()) {
			slowest = []*facts.Request{request}
		}
	}
	return straddling, ev.overdue(slowest, straddling, allowed)
}

// waited is how long a straddling request had been in flight as the faults changed, without the runner's stalls.
func (ev *evaluation) waited(request *facts.Request) time.Duration {
	wait := facts.Span{From: request.Sent, To: ev.conditionsEnd}
	return wait.Length() - ev.RunnerStalled(wait)
}

// overdue returns the straddling requests that had already waited far longer than any that was answered. The others
// may just have been cut off by the end of the phase.
func (ev *evaluation) overdue(ended, straddling []*facts.Request, allowed time.Duration) []*facts.Request {
	patience := max(time.Second, ev.window.Length()/2, allowed)
	for _, request := range ended {
		if request.Answered() {
			patience = max(patience, 2*request.Life().Length())
		}
	}
	return slices.DeleteFunc(slices.Clone(straddling), func(request *facts.Request) bool { return ev.waited(request) <= patience })
}

// endedOrOverdue returns the chosen requests of the window that can be judged, in the order of sending.
func (ev *evaluation) endedOrOverdue(chosen facts.TrafficSet) []*facts.Request {
	ended, straddling := ev.requests(chosen)
	requests := append(ended, ev.overdue(ended, straddling, 0)...)
	facts.SortBySending(requests)
	return requests
}
