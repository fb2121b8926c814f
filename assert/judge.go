package assert

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// Judge gives the verdict on a run: on each expectation, and on the run itself.
func Judge(h *history.History, expect []Expectation) Report {
	t := newTrial(h)
	report := Report{Verdict: Pass}
	for _, e := range expect {
		result, phase := t.try(e)
		if phase.Unfinished && result.Verdict == Pass {
			result.Verdict, result.Message = Inconclusive, "The run ended before the phase did. Until then: "+result.Message
		}
		report.Results = append(report.Results, result)
	}
	findings := t.findings(expect)
	if broken := t.brokenStart(report.Results); broken != nil {
		for i := range report.Results {
			if result := &report.Results[i]; result.Verdict == Fail {
				result.Verdict, result.Message = Inconclusive, "The baseline was broken. "+result.Message
			}
		}
		findings = append(broken, findings...)
	}
	report.Results = append(report.Results, findings...)
	for _, result := range report.Results {
		if result.Verdict.severity() > report.Verdict.severity() {
			report.Verdict = result.Verdict
		}
	}
	return report
}

// settleAfter is how long a running phase must have been watched before a check in it counts as passed.
const settleAfter = time.Second

// Live judges a run that is still going, with one result for each expectation. The verdict of a check in the
// running phase is empty until it has the evidence to pass, or has failed for good.
func Live(h *history.History, expect []Expectation) []Result {
	t := newTrial(h)
	results := make([]Result, len(expect))
	for i, e := range expect {
		result, phase := t.try(e)
		watched := t.Close(phase.Span).Length() - e.Check.skip()
		if phase.Unfinished && (result.Verdict == Inconclusive || result.Verdict == Pass && watched < settleAfter) {
			result.Verdict = ""
		}
		results[i] = result
	}
	return results
}

// trial is the judging of one history.
type trial struct {
	*timeline.Run
	// idle lists the faults that should have hit a call and did not.
	idle []history.Fault
}

func newTrial(h *history.History) *trial {
	run := timeline.New(h)
	return &trial{Run: run, idle: idleFaults(run)}
}

// try judges one expectation. A phase that never began is returned as unfinished.
func (t *trial) try(e Expectation) (Result, history.Phase) {
	result := Result{
		Phase: e.Phase, Check: e.Check.name(), Subject: e.Check.subject(), File: e.File, Line: e.Line,
		Verdict: Inconclusive, Message: "The phase never began.", Measured: map[string]float64{},
	}
	index := slices.IndexFunc(t.Phases, func(p history.Phase) bool { return p.Name == e.Phase })
	if index < 0 {
		return result, history.Phase{Unfinished: true}
	}
	q := newInquiry(t.Run, index)
	q.window.From = min(q.span.From+e.Check.skip(), q.span.To)
	f := t.discount(q, e.Check, e.Check.judge(q))
	f = q.overloaded(e.Check, q.starved(e.Check, f))
	result.Verdict, result.Message, result.Measured, result.Evidence = f.verdict, f.message, q.measured, q.evidence
	return result, q.phase
}

// discount takes back a verdict where the phase was not what the scenario described.
func (t *trial) discount(q *inquiry, check Check, f finding) finding {
	if f.verdict == Inconclusive {
		return f
	}
	for _, gap := range t.Gaps {
		if !gap.Expected && t.Close(gap.Span).Overlaps(restsOn(q, check)) {
			return unsure("Contact with replica %s of %s was lost, so calls or faults may have been missed. Otherwise: %s", gap.Replica, gap.Proxy, f.message)
		}
	}
	if f.verdict == Pass {
		return f
	}
	actions := t.ActionsOf(q.phase.Name)
	if i := slices.IndexFunc(actions, func(a history.Action) bool { return a.Error != "" }); i >= 0 {
		return unsure("The phase's %s action failed, so this says nothing about the target: %s", actions[i].Kind, f.message)
	}
	if len(actions) > 0 || !t.allIdle(q.phase.Name) {
		return f
	}
	switch check.(type) {
	case *Responses, *Command:
		return fail("%s No fault hit a call in this phase.", f.message)
	}
	return unsure("No fault hit a call in this phase, so the target had nothing to react to. %s", f.message)
}

// restsOn is the time whose calls a check needs to have seen.
func restsOn(q *inquiry, check Check) timeline.Span {
	switch check.(type) {
	case *Delivered, *BreakerCloses, *BreakerProbes:
		return timeline.Span{From: q.Baseline.From, To: q.span.To}
	}
	return q.span
}

func (t *trial) allIdle(phase string) bool {
	idle := 0
	for _, fault := range t.idle {
		if fault.Phase == phase {
			idle++
		}
	}
	return idle > 0 && idle == len(t.FaultsOf(phase, ""))
}
