package audit

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert"
)

// BreakingPoint is the least of a fault at which a responses check was seen to fail.
type BreakingPoint struct {
	// Kind is "latency" or "error rate".
	Kind string `json:"kind"`
	// Held and Broke are as in a scenario: "250ms", "12%". Either is empty if that was never seen.
	Held  string `json:"held,omitempty"`
	Broke string `json:"broke,omitempty"`
	// Injected are the faults at which it broke, as a scenario writes them.
	Injected []string `json:"injected,omitempty"`
	// Message is that of the check where it broke, and Inconclusive that of a step which ended the search early.
	Message      string `json:"message,omitempty"`
	Inconclusive string `json:"inconclusive,omitempty"`
	// Phase is the length of each step.
	Phase Duration `json:"phase_ms"`
	// Scenario repeats the failure.
	Scenario string `json:"scenario,omitempty"`
}

// SearchCheck is what a search tries to break: the first responses check that covers the traffic, narrowed to it.
// nth counts the responses checks before it. It is -1 for the default: that every request succeeds, with a p99 of 1s.
func SearchCheck(all []assert.Expectation, traffic string) (check assert.Responses, nth int) {
	for _, e := range all {
		written, ok := e.Check.(*assert.Responses)
		if !ok {
			continue
		}
		if len(written.Traffic) == 0 || slices.Contains(written.Traffic, traffic) {
			check = *written
			check.Traffic, check.After = []string{traffic}, 0
			return check, nth
		}
		nth++
	}
	check.Traffic, check.SuccessRate, check.P99 = []string{traffic}, new(assert.Share(1)), time.Second
	return check, -1
}

// addSearchStep relies on the search to try each level between the last that held and the last that broke.
func (u *Use) addSearchStep(e *excerpt, expect []assert.Expectation) {
	kind := "error rate"
	if e.fault == Slow {
		kind = "latency"
	}
	if n := len(u.BreakingPoints); n == 0 || u.BreakingPoints[n-1].Kind != kind {
		u.BreakingPoints = append(u.BreakingPoints, BreakingPoint{Kind: kind, Phase: Duration(e.records.Phases[1].Planned)})
	}
	point := &u.BreakingPoints[len(u.BreakingPoints)-1]
	check, _ := SearchCheck(expect, u.Traffic)
	result := assert.Judge(e.records, []assert.Expectation{{Phase: e.step.Phase, Check: &check}}).Results[0]
	switch result.Verdict {
	case assert.Pass:
		point.Held = e.step.Level
	case assert.Fail:
		point.Broke, point.Injected, point.Message = e.step.Level, e.step.Injected, result.Message
	default:
		point.Inconclusive = result.Message
	}
}
