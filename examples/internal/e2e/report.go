package e2e

import (
	"fmt"
	"slices"
)

// Verdict is how a check or a run came out.
type Verdict string

// The verdicts of a report. Any is only for [Case.Want]: a check that the case says nothing about.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
	Any          Verdict = "any"
)

var exitCodes = map[Verdict]int{Pass: 0, Fail: 1, Inconclusive: 3}

// Report is one scenario of a --json report, and what else its run left.
type Report struct {
	Verdict Verdict
	Checks  []Check

	ExitCode int    `json:"-"`
	Output   string `json:"-"`
	// History is the path of the saved history.
	History string `json:"-"`
}

// Check is the result of one check.
type Check struct {
	Phase, Check, Subject string
	Verdict               Verdict
	Message               string
	Measured              map[string]float64
}

// Find returns the first check with this key: "check", "phase/check" or "phase/check/subject".
// Without one it returns a check that has no verdict.
func (r Report) Find(key string) Check {
	for _, check := range r.Checks {
		if slices.Contains(check.keys(), key) {
			return check
		}
	}
	return Check{}
}

// keys go from the most to the least exact.
func (c Check) keys() []string {
	return []string{c.Phase + "/" + c.Check + "/" + c.Subject, c.Phase + "/" + c.Check, c.Check}
}

// stalled tells whether the check was left undecided because the runner fell behind, or the target, having just
// started, was starved during its baseline.
func (c Check) stalled() bool {
	return c.Verdict == Inconclusive && (c.Measured["runner_lag_ms"] > 0 || c.Measured["starved_ms"] > 0 || c.Check == "baseline")
}

func (c Check) String() string {
	return fmt.Sprintf("%s/%s: %s: %s", c.Phase, c.Check, c.Verdict, c.Message)
}
