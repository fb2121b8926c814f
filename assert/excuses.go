package assert

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// The functions in this file take a verdict back where the run, and not the target, may be the reason for it.

// excuse makes a finding inconclusive if a stall of the runner explains it, that is, unless lag is 0.
func (ev *evaluation) excuse(lag time.Duration, f finding) finding {
	if lag <= 0 {
		return f
	}
	ev.measureTime("runner_lag", lag)
	excused := inconclusive("%s. But chaos itself was held up for %s, which could explain that. Run it again on a less busy machine.",
		f.observation(), format.Duration(lag))
	excused.untested = f.untested
	return excused
}

// outage is how long the runner stalled in the window, or 0 if that was too short for the target to take it for a
// failure of its dependencies, whose proxies stall with the runner.
func (ev *evaluation) outage() time.Duration {
	if lag := ev.RunnerStalled(ev.window); lag >= facts.ReactionTime {
		return lag
	}
	return 0
}

func (ev *evaluation) unlessContactLost(check traits, f finding) finding {
	watched := ev.span
	if check.looksBack {
		watched.From = ev.Baseline.From
	}
	for _, gap := range ev.Gaps {
		if f.verdict != Inconclusive && !gap.Expected && ev.Close(gap.Span).Overlaps(watched) {
			return inconclusive("Calls through %s, or its faults, may have been missed. Otherwise: %s", proxyOf(gap), f.message)
		}
	}
	return f
}

// unlessUndisturbed takes a failure back if the phase's action failed, or none of its faults hit a call.
func (ev *evaluation) unlessUndisturbed(check traits, f finding) finding {
	actions, faults := ev.ActionsOf(ev.phase.Name), ev.FaultsOf(ev.phase.Name, "")
	failed := slices.IndexFunc(actions, func(a history.Action) bool { return a.Error != "" })
	allMissed := len(faults) > 0 && !slices.ContainsFunc(faults, func(fault facts.Fault) bool { return !fault.Missed })
	switch {
	case f.verdict != Fail:
	case failed >= 0:
		return inconclusive("The phase's %s action failed, so this says nothing about the target: %s", actions[failed].Kind, f.message)
	case len(actions) > 0 || !allMissed:
	case check.needsNoFault:
		f.message += " No fault hit a call in this phase."
	default:
		return inconclusive("No fault hit a call in this phase, so the target had nothing to react to. %s", f.message)
	}
	return f
}

// unlessMachineBusy takes a failure back if a service was short of CPU, or the runner could not keep up. A failed
// baseline stands, since it must keep the faults from being injected.
func (ev *evaluation) unlessMachineBusy(f finding) finding {
	if f.verdict != Fail || f.stands || ev.phase.Baseline {
		return f
	}
	for _, span := range []facts.Span{ev.span, {From: ev.evidence.Start, To: ev.evidence.End}} {
		// Less than a tenth of the time is within the room that any limit must leave.
		if service, starved := ev.Starved(span); starved > 0 && starved >= span.Length()/10 {
			ev.measureTime("starved", starved)
			return inconclusive("%s. But other programs kept %s from the CPU for much of %s, which could explain that. Run it again on a less busy machine.",
				f.observation(), service, format.Duration(starved))
		}
	}
	// A page that hangs is enough to use up a browser's tabs, so browsers show nothing about the machine.
	counted := ev.SelectFunc(func(t *facts.Traffic) bool { return t.Kind != history.BrowserTraffic })
	if ev.Load(ev.span, counted).FellShort() {
		return inconclusive("%s. But chaos could not keep up with the load, which could explain that. Run it again at a lower rate.", f.observation())
	}
	return f
}
