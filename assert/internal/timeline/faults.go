package timeline

import (
	"slices"

	"github.com/chaos/chaos/assert/history"
)

// FaultsOf returns the faults of a phase; with a proxy's name, only those on it.
func (r *Run) FaultsOf(phase, proxy string) []history.Fault {
	var faults []history.Fault
	for _, fault := range r.Faults {
		if fault.Phase == phase && (proxy == "" || fault.Proxy == proxy) {
			faults = append(faults, fault)
		}
	}
	return faults
}

// ActionsOf returns the actions that began a phase.
func (r *Run) ActionsOf(phase string) []history.Action {
	var actions []history.Action
	for _, action := range r.Actions {
		if action.Phase == phase && action.Kind != "undo" && action.Kind != "resume" {
			actions = append(actions, action)
		}
	}
	return actions
}

// SameFault reports whether b is a repeated in another phase.
func SameFault(a, b history.Fault) bool { return a.Proxy == b.Proxy && a.Description == b.Description }

// Carries reports whether the phase after phase i goes on under the same conditions.
func (r *Run) Carries(i int) bool {
	this, next := r.Phases[i].Name, ""
	if i+1 < len(r.Phases) {
		next = r.Phases[i+1].Name
	}
	undone := slices.ContainsFunc(r.Actions, func(a history.Action) bool {
		return a.Phase == this && (a.Kind == "undo" || a.Kind == "resume")
	})
	return !undone && len(r.ActionsOf(next)) == 0 && slices.EqualFunc(r.FaultsOf(this, ""), r.FaultsOf(next, ""), SameFault)
}

// Change is when the conditions of phase i ended, or Never.
func (r *Run) Change(i int) Time {
	for ; i < len(r.Phases); i++ {
		switch {
		case r.Carries(i):
		case r.Phases[i].Baseline && i+1 < len(r.Phases):
			// The runner lets the baseline's requests end before it injects anything.
			return r.Phases[i+1].Start
		default:
			return r.Close(r.Phases[i].Span).To
		}
	}
	return Never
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

// HasEffect reports whether a fault has one of the effects.
func HasEffect(fault history.Fault, effects ...string) bool {
	return slices.ContainsFunc(fault.Effects, func(effect string) bool { return slices.Contains(effects, effect) })
}

// Hides reports whether a fault keeps calls from reaching the proxy at all.
func Hides(fault history.Fault) bool { return HasEffect(fault, "refuse", "blackhole") }

// HitBy reports whether a fault with one of the effects hit a call.
func (r *Run) HitBy(call *history.Call, effects ...string) bool {
	return call.Trouble != nil && slices.ContainsFunc(call.Trouble.Faults, func(id int) bool {
		return id >= 1 && id <= len(r.Faults) && HasEffect(r.Faults[id-1], effects...)
	})
}

// Hit reports whether any fault hit a call.
func Hit(call *history.Call) bool { return call.Trouble != nil && len(call.Trouble.Faults) > 0 }

// Holds returns the times when a fault kept a call waiting.
func Holds(call *history.Call) []history.Hold {
	if call.Trouble == nil {
		return nil
	}
	return call.Trouble.Holds
}

// CallSpan is the time in which a call was in flight, as far as it could be seen.
func (r *Run) CallSpan(call *history.Call) Span {
	if call.Outcome != history.CallOpen {
		return Span{call.Start, max(call.Start, call.End)}
	}
	end := max(r.End, call.Start)
	for _, gap := range r.Gaps {
		if gap.Proxy == call.Proxy && gap.Replica == call.Replica && gap.Start >= call.Start {
			end = min(end, gap.Start)
		}
	}
	return Span{call.Start, end}
}
