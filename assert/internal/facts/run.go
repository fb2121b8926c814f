package facts

import (
	"slices"
	"sort"
	"time"

	"github.com/chaos/chaos/assert/history"
)

// Run is the facts of one history. It ends where the history's serial runs begin; see [Run.Serial].
type Run struct {
	// History lacks its requests and calls.
	*history.History
	// Baseline covers the baseline phases.
	Baseline Span
	Traffic  []*Traffic
	Faults   []Fault
	// Requests are those that were sent, in that order. Unsent are those that the runner lacked the means for.
	Requests, Unsent []*Request

	// byID has all requests of the history, also those of its other runs.
	byID []Request
	// maxLag is the longest that a request was sent after it was due.
	maxLag  time.Duration
	byProxy map[string][]*Wire

	runnerStalls []Span
	// stalledBefore[i] is the length of runnerStalls[:i].
	stalledBefore []time.Duration

	serial map[string]*Run
	// load is set in a serial run: the run whose phase it repeats.
	load         *Run
	dependencies map[selectionKey]*Dependency

	// outlineOf is set in the outline of a long run, and partOf in a part of one; see [Reader].
	outlineOf *history.History
	partOf    *Reader
}

// Serial returns the run that repeated a phase's faults with one request at a time, or nil. It has two phases:
// a baseline, and the one with the faults.
func (r *Run) Serial(phase string) *Run { return r.serial[phase] }

// Close gives a recorded span that was still open the end of the recording.
func (r *Run) Close(s history.Span) Span {
	if s.End == 0 {
		return Span{s.Start, max(r.End, s.Start)}
	}
	return Span{s.Start, s.End}
}

func (r *Run) readPhases() {
	for _, phase := range r.Phases {
		if !phase.Baseline {
			break
		}
		r.Baseline = Span{r.Phases[0].Start, r.Close(phase.Span).To}
	}
}

// ActionsOf returns the actions that began a phase.
func (r *Run) ActionsOf(phase string) []history.Action {
	return slices.DeleteFunc(slices.Clone(r.Actions), func(a history.Action) bool { return a.Phase != phase || undoes(a) })
}

func undoes(action history.Action) bool { return action.Kind == "undo" || action.Kind == "resume" }

// ConditionsContinue reports whether the phase after phase i goes on under the same faults, with no action between.
func (r *Run) ConditionsContinue(i int) bool {
	this, next := r.Phases[i].Name, ""
	if i+1 < len(r.Phases) {
		next = r.Phases[i+1].Name
	}
	undone := slices.ContainsFunc(r.Actions, func(a history.Action) bool { return a.Phase == this && undoes(a) })
	return !undone && len(r.ActionsOf(next)) == 0 && slices.EqualFunc(r.FaultsOf(this, ""), r.FaultsOf(next, ""), Fault.Same)
}

// ConditionsEnd is when the conditions of phase i ended, or the recording did.
func (r *Run) ConditionsEnd(i int) Time {
	for ; i < len(r.Phases); i++ {
		switch {
		case r.ConditionsContinue(i):
		case r.Phases[i].Baseline && i+1 < len(r.Phases):
			// The runner lets the baseline's requests end before it injects anything.
			return min(r.Phases[i+1].Start, r.End)
		default:
			return min(r.Close(r.Phases[i].Span).To, r.End)
		}
	}
	return r.End
}

// FirstDisturbance is when the first fault or action began, or Never.
func (r *Run) FirstDisturbance() Time {
	first := Never
	for _, fault := range r.Faults {
		first = min(first, fault.Start)
	}
	for _, action := range r.Actions {
		first = min(first, action.Start)
	}
	return first
}

func (r *Run) readRunnerStalls() {
	var stalls []Span
	for _, stall := range r.Stalls {
		stalls = append(stalls, r.Close(stall))
	}
	sortBy(stalls, func(s Span) Time { return s.From })
	for _, stall := range stalls {
		if last := len(r.runnerStalls) - 1; last >= 0 && stall.From <= r.runnerStalls[last].To {
			r.runnerStalls[last].To = max(r.runnerStalls[last].To, stall.To)
		} else {
			r.runnerStalls = append(r.runnerStalls, stall)
		}
	}
	r.stalledBefore = make([]time.Duration, len(r.runnerStalls)+1)
	for i, stall := range r.runnerStalls {
		r.stalledBefore[i+1] = r.stalledBefore[i] + stall.Length()
	}
}

// RunnerStalled is how much of the span the runner itself did not get to run.
func (r *Run) RunnerStalled(s Span) time.Duration {
	if len(r.runnerStalls) == 0 || s.To <= s.From {
		return 0
	}
	return r.stalledUntil(s.To) - r.stalledUntil(s.From)
}

func (r *Run) stalledUntil(t Time) time.Duration {
	i := sort.Search(len(r.runnerStalls), func(i int) bool { return r.runnerStalls[i].To > t })
	if i < len(r.runnerStalls) && r.runnerStalls[i].From < t {
		return r.stalledBefore[i] + t - r.runnerStalls[i].From
	}
	return r.stalledBefore[i]
}

// running is the length of a span without the runner's stalls.
func (r *Run) running(s Span) time.Duration { return s.Length() - r.RunnerStalled(s) }

// RunnerExplains returns how long the runner was stalled in the span if that could explain missing a limit by miss,
// or else 0.
func (r *Run) RunnerExplains(s Span, miss time.Duration) time.Duration {
	if stalled := r.RunnerStalled(s); miss <= stalled+ClockSlack {
		return stalled
	}
	return 0
}

// Starved returns the service that other programs kept from the CPU for longest in the span, and for how long.
func (r *Run) Starved(s Span) (service string, longest time.Duration) {
	totals := map[string]time.Duration{}
	for _, starved := range r.Starvations {
		totals[starved.Service] += max(0, r.Close(starved.Span).Clip(s).Length())
		if totals[starved.Service] > longest {
			service, longest = starved.Service, totals[starved.Service]
		}
	}
	return service, min(longest, s.Length()) // The commands of a traffic may overlap.
}
