package assert

import (
	"maps"
	"slices"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/format"
)

// NeedSerialRun names the phases with a check that cannot be decided without knowing which request made which call.
// While a phase is being repeated, it is named for as long as more requests are needed.
func NeedSerialRun(h *history.History, expect []Expectation) (phases []string) {
	expect = slices.DeleteFunc(slices.Clone(expect), func(e Expectation) bool { return !e.Check.traits().needsAttribution })
	if len(expect) == 0 {
		return nil
	}
	for _, j := range evaluateAll(read(h), expect) {
		if j.wantsSerialRun && j.Verdict == Inconclusive && !slices.Contains(phases, j.Phase) {
			phases = append(phases, j.Phase)
		}
	}
	return phases
}

// forwardIDs is the advice where nothing else can tell which request made a call.
const forwardIDs = "Have the target forward traceparent or X-Request-Id."

func unknownCallers(calls int, proxy string) finding {
	return unattributed("It is unclear which request made %s to %s.", format.Count(calls, "call"), proxy)
}

// withSerialRun judges a claim on the phase. Only if that leaves open whose call was whose does it turn to the
// phase's repeat with one request at a time, so whatever the load has proved stands.
func (ev *evaluation) withSerialRun(claim func(*evaluation) finding) finding {
	underLoad := claim(ev)
	if !underLoad.unattributed {
		return underLoad
	}
	run := ev.Serial(ev.phase.Name)
	if run == nil {
		return ev.withoutSerialRun(underLoad)
	}
	serial := newEvaluation(run, len(run.Phases)-1)
	f := serial.unlessMachineBusy(claim(serial))
	ev.wantsSerialRun = ev.wantsSerialRun || f.verdict == Inconclusive
	maps.Copy(ev.measured, serial.measured)
	ev.count("serial_requests", run.CountInFlight(serial.span, run.Select()))
	if ev.evidence.End == 0 || f.verdict == Fail {
		ev.evidence = serial.evidence
	}
	f.message = "With one request at a time: " + f.message
	if f.unattributed {
		f.message += " " + forwardIDs
	}
	return f
}

func (ev *evaluation) withoutSerialRun(f finding) finding {
	i := slices.IndexFunc(ev.SerialRuns, func(s history.SerialRun) bool { return s.Phase == ev.phase.Name })
	switch {
	case i < 0:
		ev.wantsSerialRun = true
	case ev.SerialRuns[i].Skipped != "":
		f.message += " The phase was not repeated with one request at a time, because " + ev.SerialRuns[i].Skipped + "."
	}
	f.message += " " + forwardIDs
	return f
}
