package assert

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
)

func read(h *history.History) *facts.Reader { return facts.NewReader(h, facts.DefaultLimits) }

// Judge gives the verdict on a run: on each expectation, and on the run itself.
func Judge(h *history.History, expect []Expectation) Report { return judge(read(h), expect) }

func judge(reader *facts.Reader, expect []Expectation) Report {
	report := Report{Verdict: Pass}
	for _, j := range evaluateAll(reader, expect) {
		if j.Verdict == Pass && j.unfinished {
			j.Verdict, j.Message = Inconclusive, "The run ended before the phase did. Until then: "+j.Message
		}
		report.Results = append(report.Results, j.Result)
	}
	if findings, broken := brokenStart(reader.Run, report.Results); broken {
		for i := range report.Results {
			if result := &report.Results[i]; result.Verdict == Fail {
				result.Verdict, result.Message = Inconclusive, "The baseline was broken. "+result.Message
			}
		}
		report.Results = append(report.Results, findings...)
	}
	report.Results = append(report.Results, runFindings(reader.Run, expect)...)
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
func Live(h *history.History, expect []Expectation) []Result {
	results := make([]Result, len(expect))
	for i, j := range evaluateAll(read(h), expect) {
		unsettled := j.Verdict == Inconclusive || j.Verdict == Pass && j.watched < settleAfter
		if !j.began || j.unfinished && unsettled {
			j.Verdict = ""
		}
		results[i] = j.Result
	}
	return results
}

// judgement is a result, with what it takes to know how far it can be relied on.
type judgement struct {
	Result
	notes
	// began and unfinished are about its phase, and watched is how much of that the check looks at.
	began, unfinished bool
	watched           time.Duration
	// untested and wantsSerialRun are those of the finding and of the evaluation.
	untested, wantsSerialRun bool
}

// evaluateAll gives one judgement for each expectation.
func evaluateAll(reader *facts.Reader, expect []Expectation) []judgement {
	judged := make([]judgement, len(expect))
	// inParts has, for each phase, the positions of the expectations that are judged part by part.
	inParts := make([][]int, len(reader.Phases))
	for i, e := range expect {
		switch rule, phase := e.Check.traits().longRun, phaseIndex(reader.Phases, e.Phase); {
		case !reader.Long || phase < 0 || rule == onOutline:
			judged[i] = evaluate(reader.Run, e)
		case rule == onWholeRun:
			judged[i] = evaluate(reader.Whole(), e)
		default:
			inParts[phase] = append(inParts[phase], i)
		}
	}
	for phase, positions := range inParts {
		if len(positions) == 0 {
			continue
		}
		var own []Expectation
		for _, i := range positions {
			own = append(own, expect[i])
		}
		for n, j := range judgeLongPhase(reader, phase, own) {
			judged[positions[n]] = j
		}
	}
	return judged
}

// phaseIndex is -1 for a phase that never began.
func phaseIndex(phases []history.Phase, name string) int {
	return slices.IndexFunc(phases, func(p history.Phase) bool { return p.Name == name })
}

func evaluate(run *facts.Run, e Expectation) judgement {
	index := phaseIndex(run.Phases, e.Phase)
	if index < 0 {
		return judgement{Result: e.result(inconclusive("The phase never began."), newSupport())}
	}
	ev := newEvaluation(run, index)
	ev.skip(e.Check.skip())
	return ev.judge(e)
}

func (ev *evaluation) judge(e Expectation) judgement {
	f := e.Check.judge(ev)
	f = ev.unlessContactLost(e.Check.traits(), f)
	f = ev.unlessUndisturbed(e.Check.traits(), f)
	f = ev.unlessMachineBusy(f)
	return judgement{
		Result: e.result(f, ev.support), notes: *ev.notes, began: true, unfinished: ev.phase.Unfinished,
		watched: ev.window.Length(), untested: f.untested, wantsSerialRun: ev.wantsSerialRun,
	}
}

func (e Expectation) result(f finding, s support) Result {
	return Result{
		Phase: e.Phase, Check: e.Check.name(), Subject: e.Check.subject(), File: e.File, Line: e.Line,
		Verdict: f.verdict, Message: f.message, Measured: s.measured, Evidence: s.evidence,
	}
}
