package assert

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// BrokenBaseline tells why nothing should be injected, or returns "" if the baseline is sound. It is broken if one of
// its checks failed or, where it has no `responses` check, if a request got a 5xx or no answer.
func BrokenBaseline(h *history.History, expect []Expectation) string {
	t := newTrial(h)
	var results []Result
	for _, e := range expect {
		if t.inBaseline(e.Phase) {
			result, _ := t.try(e)
			results = append(results, result)
		}
	}
	return t.baselineFault(results)
}

func (t *trial) inBaseline(name string) bool {
	return slices.ContainsFunc(t.Phases, func(p history.Phase) bool { return p.Baseline && p.Name == name })
}

func (t *trial) baselineFault(results []Result) string {
	described := false
	for _, result := range results {
		if !t.inBaseline(result.Phase) {
			continue
		}
		if result.Verdict == Fail {
			return fmt.Sprintf("%s failed in the phase %q: %s", result.Check, result.Phase, result.Message)
		}
		described = described || result.Check == Name(&Responses{})
	}
	if described || len(t.Phases) == 0 {
		return ""
	}
	first, failed, all := timeline.None, 0, 0
	for request := range t.DueIn(t.Baseline, t.Select()) {
		if all++; t.Requests[request].Outcome != history.Pending && !t.Served(request) {
			if failed++; failed == 1 {
				first = request
			}
		}
	}
	if failed == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %s failed before any fault; the first %s.", failed, say.Count(all, "request"), newInquiry(t.Run, 0).got(first))
}

// brokenStart is not nil if the run went wrong before it could inject anything, so that no failure is the target's
// answer to a fault. It holds the finding that says so, unless another does.
func (t *trial) brokenStart(results []Result) []Result {
	if len(t.Deaths) > 0 && t.Deaths[0].At < t.FirstDisturbance() {
		return []Result{}
	}
	var f finding
	switch {
	case t.Ending == history.BaselineBroken:
		f = unsure("Nothing was injected, because the baseline was broken: %s", cmp.Or(t.Reason, t.baselineFault(results)))
	case t.FirstDisturbance() != timeline.Never && t.baselineFault(results) != "":
		f = unsure("The baseline was broken: %s", t.baselineFault(results))
	default:
		return nil
	}
	result := t.about("baseline", "", t.Baseline.From, f)
	if lag := t.Stalled(t.Baseline); lag >= timeline.Reaction {
		result.Measured["runner_lag_ms"] = float64(lag.Milliseconds())
		result.Message += fmt.Sprintf(" chaos itself was held up for %s in that time.", say.Time(lag))
	}
	return []Result{result}
}
