// Package assert judges the history of a run. Checks are pure functions: they do no I/O and read no clock.
package assert

import "github.com/chaos/chaos/assert/history"

// Verdict is the outcome of a check or of a run.
type Verdict string

// A pass needs evidence, and so does a failure. Without it the verdict is Inconclusive.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
)

// Expectation is a check, the phase that it looks at and the place where it was written.
type Expectation struct {
	Phase string
	Check Check
	File  string
	Line  int
}

// Report is the judgement of a run.
type Report struct {
	Verdict Verdict
	// Results has one entry per expectation, in their order, followed by findings about the run itself,
	// such as a fault that hit nothing. The verdict is the worst of them.
	Results []Result
}

// Result is the judgement of one check.
type Result struct {
	Phase string `json:"phase"`
	// Check is the scenario key, as in "timeout_fires".
	Check string `json:"check"`
	// Subject tells checks of one kind apart: the proxy, alert, metric or traffic.
	Subject string  `json:"subject,omitempty"`
	Verdict Verdict `json:"verdict"`
	// Message says what was measured and, unless it passed, what was expected and the likely cause.
	Message string `json:"message"`
	// Measured holds finite figures whose names end in their unit, as in "timeout_ms". It is never nil.
	Measured map[string]float64 `json:"measured"`
	File     string             `json:"file,omitempty"`
	Line     int                `json:"line,omitempty"`
	Evidence Evidence           `json:"-"`
}

// Evidence points at the few records that show best why a check came out as it did.
type Evidence struct {
	history.Span
	// Requests, Calls and Alerts are indexes into the history's slices.
	Requests, Calls, Alerts []int
}
