package assert

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// BrokenBaseline tells why nothing should be injected, or returns "" if the baseline is sound. It is broken if one of
// its checks failed or, where it has no `responses` check, if a request got a 5xx or no answer.
func BrokenBaseline(h *history.History, expect []Expectation) string {
	reader := read(h)
	expect = slices.DeleteFunc(slices.Clone(expect), func(e Expectation) bool { return !isBaseline(reader.Run, e.Phase) })
	var results []Result
	for _, j := range evaluateAll(reader, expect) {
		results = append(results, j.Result)
	}
	return baselineFlaw(reader.Run, results)
}

func isBaseline(run *facts.Run, phase string) bool {
	return slices.ContainsFunc(run.Phases, func(p history.Phase) bool { return p.Baseline && p.Name == phase })
}

func baselineFlaw(run *facts.Run, results []Result) string {
	described := false
	for _, result := range results {
		if !isBaseline(run, result.Phase) {
			continue
		}
		if result.Verdict == Fail {
			return fmt.Sprintf("%s failed in the phase %q: %s", result.Check, result.Phase, result.Message)
		}
		described = described || result.Check == Name(&Responses{})
	}
	if described {
		return ""
	}
	var failed requestCount
	all := 0
	for request := range run.DueIn(run.Baseline, run.Select()) {
		all++
		if request.Outcome != facts.Pending && !request.Served() {
			failed.add(request)
		}
	}
	if failed.count == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %s failed before any fault; the first %s.", failed.count, format.Count(all, "request"), whatCameOf(failed.first[0]))
}

// brokenStart reports whether the run went wrong before it could inject anything, so that no failure is the target's
// answer to a fault. It returns the finding that says so, unless that of a service's death does.
func brokenStart(run *facts.Run, results []Result) (findings []Result, broken bool) {
	if len(run.Deaths) > 0 && run.Deaths[0].At < run.FirstDisturbance() {
		return nil, true
	}
	var f finding
	switch flaw := baselineFlaw(run, results); {
	case run.Ending == history.BaselineBroken:
		f = inconclusive("Nothing was injected, because the baseline was broken: %s", cmp.Or(run.Reason, flaw))
	case run.FirstDisturbance() != facts.Never && flaw != "":
		f = inconclusive("The baseline was broken: %s", flaw)
	default:
		return nil, false
	}
	result := runFinding("baseline", "", phaseAt(run, run.Baseline.From), f)
	if lag := run.RunnerStalled(run.Baseline); lag >= facts.ReactionTime {
		result.Measured["runner_lag_ms"] = float64(lag.Milliseconds())
		result.Message += fmt.Sprintf(" chaos itself was held up for %s in that time.", format.Duration(lag))
	}
	return []Result{result}, true
}
