package gates

import (
	"fmt"
	"slices"

	"github.com/chaos/chaos/assert"
)

// mostRuns lets two runs outvote one that a busy machine spoilt.
const mostRuns = 3

// Verify runs a gate, and returns it without the checks that the target did not pass and the gaps that it did not fail.
// It tells what it left out, and reports whether anything is left. run is given the gate with its gaps switched on.
func Verify(gate Scenario, run func(Scenario) (assert.Report, error)) (verified Scenario, leftOut []string, ok bool) {
	var checks []*check
	trial := gate.mapChecks(func(c *check) *check {
		checks = append(checks, c)
		return &check{text: c.text}
	})
	// A score counts the runs in which a check came out as it should, less those in which it came out the other way.
	scores, messages, sound, trouble := make([]int, len(checks)), make([]string, len(checks)), false, ""
	for runs := 0; runs < mostRuns && (!sound || undecided(scores, mostRuns-runs)); runs++ {
		report, err := run(trial)
		if err != nil {
			return gate, []string{err.Error()}, false
		}
		if problem := runProblem(report.Results[len(checks):]); problem != "" {
			trouble = problem
			continue
		}
		sound = true
		for i, result := range report.Results[:len(checks)] {
			switch {
			case result.Verdict == assert.Inconclusive:
				messages[i] = result.Message
			case (result.Verdict == assert.Fail) == checks[i].gap:
				scores[i]++
			default:
				scores[i], messages[i] = scores[i]-1, result.Message
			}
		}
	}
	if !sound {
		return gate, []string{trouble}, false
	}
	verified = gate.mapChecks(func(c *check) *check {
		i := slices.Index(checks, c)
		if scores[i] > 0 {
			return c
		}
		if !c.gap {
			leftOut = append(leftOut, fmt.Sprintf("%s: %s", c.text, messages[i]))
		}
		return nil
	})
	return verified, leftOut, verified.hasChecks()
}

// undecided reports whether so many more runs could still save a check.
func undecided(scores []int, runs int) bool {
	return slices.ContainsFunc(scores, func(score int) bool { return score <= 0 && score+runs > 0 })
}

// runProblem is the message of a finding about the run itself, which no check can be left out to mend.
func runProblem(findings []assert.Result) string {
	for _, finding := range findings {
		if finding.Verdict != assert.Pass {
			return finding.Message
		}
	}
	return ""
}

// mapChecks copies a scenario, with each check replaced. Those replaced by nil are left out.
func (sc Scenario) mapChecks(replace func(*check) *check) Scenario {
	sc.phases = slices.Clone(sc.phases)
	for i, p := range sc.phases {
		sc.phases[i].checks = nil
		for _, c := range p.checks {
			if replaced := replace(c); replaced != nil {
				sc.phases[i].checks = append(sc.phases[i].checks, replaced)
			}
		}
	}
	return sc
}
