package assert

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
)

// Judge gives the verdict on a run: on each expectation, and on the run itself.
func Judge(h *history.History, expect []Expectation) Report { return judge(facts.Read(h), expect) }

func judge(run *facts.Run, expect []Expectation) Report {
	report := Report{Verdict: Pass}
	for _, e := range expect {
		result, ev := evaluate(run, e)
		if result.Verdict == Pass && ev.phase.Unfinished {
			result.Verdict, result.Message = Inconclusive, "The run ended before the phase did. Until then: "+result.Message
		}
		report.Results = append(report.Results, result)
	}
	if findings, broken := brokenStart(run, report.Results); broken {
		for i := range report.Results {
			if result := &report.Results[i]; result.Verdict == Fail {
				result.Verdict, result.Message = Inconclusive, "The baseline was broken. "+result.Message
			}
		}
		report.Results = append(report.Results, findings...)
	}
	report.Results = append(report.Results, runFindings(run, expect)...)
	for _, result := range report.Results {
		if result.Verdict.worseThan(report.Verdict) {
			report.Verdict = result.Verdict
		}
	}
	return report
}

// settleAfter is how long a running phase must have been watched before a check in it counts as passed, so that its
// first few requests do not decide it.
const settleAfter = time.Second

// Live judges a run that is still going, with one result for each expectation. The verdict of a check in the
// running phase is empty until it has the evidence to pass, or has failed for good.
func Live(h *history.History, expect []Expectation) []Result { return live(facts.Read(h), expect) }

func live(run *facts.Run, expect []Expectation) []Result {
	results := make([]Result, len(expect))
	for i, e := range expect {
		result, ev := evaluate(run, e)
		unsettled := result.Verdict == Inconclusive || result.Verdict == Pass && ev.window.Length() < settleAfter
		if ev == nil || ev.phase.Unfinished && unsettled {
			result.Verdict = ""
		}
		results[i] = result
	}
	return results
}

// evaluate judges one expectation. There is no evaluation of a phase that never began.
func evaluate(run *facts.Run, e Expectation) (Result, *evaluation) {
	result := Result{
		Phase: e.Phase, Check: e.Check.name(), Subject: e.Check.subject(), File: e.File, Line: e.Line,
		Verdict: Inconclusive, Message: "The phase never began.", Measured: map[string]float64{},
	}
	index := slices.IndexFunc(run.Phases, func(p history.Phase) bool { return p.Name == e.Phase })
	if index < 0 {
		return result, nil
	}
	ev := newEvaluation(run, index)
	ev.window.From = min(ev.span.From+e.Check.skip(), ev.span.To)
	f := e.Check.judge(ev)
	f = ev.unlessContactLost(e.Check.traits(), f)
	f = ev.unlessUndisturbed(e.Check.traits(), f)
	f = ev.unlessMachineBusy(f)
	result.Verdict, result.Message, result.Measured, result.Evidence = f.verdict, f.message, ev.measured, ev.evidence
	return result, ev
}
