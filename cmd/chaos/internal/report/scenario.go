package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/cmd/chaos/internal/report/timeline"
)

// Invalid is the ending of a scenario whose file could not be loaded.
const Invalid history.Ending = "invalid"

// Scenario is the result of one run.
type Scenario struct {
	Name string `json:"name"`
	File string `json:"file,omitempty"`
	// Repeat numbers the runs of a repeated scenario, from 1.
	Repeat     int             `json:"repeat,omitempty"`
	Verdict    assert.Verdict  `json:"verdict"`
	Seed       int64           `json:"seed"`
	RunID      string          `json:"run_id,omitempty"`
	Start      time.Time       `json:"start,omitzero"`
	DurationMS float64         `json:"duration_ms"`
	Ending     history.Ending  `json:"ending"`
	Reason     string          `json:"reason,omitempty"`
	Phases     []Phase         `json:"phases,omitempty"`
	Checks     []assert.Result `json:"checks"`
	// Notes tell what the run did not look at, and what it added to the scenario. They have no part in the verdict.
	Notes []string `json:"notes,omitempty"`
	// Leftovers tell what the run changed and could not undo.
	Leftovers []string `json:"leftovers,omitempty"`
	// Rerun is the command that repeats the run.
	Rerun string `json:"rerun,omitempty"`
}

// Phase sums up a phase that began.
type Phase struct {
	Name       string         `json:"name"`
	StartMS    float64        `json:"start_ms"`
	DurationMS float64        `json:"duration_ms"`
	Injected   []string       `json:"injected,omitempty"`
	Requests   int            `json:"requests"`
	Errors     int            `json:"errors"`
	P50MS      float64        `json:"p50_ms"`
	P99MS      float64        `json:"p99_ms"`
	Calls      map[string]int `json:"calls,omitempty"`
}

// Summarize reduces a judged run to what reports need, so that its history can be let go.
func Summarize(file string, h *history.History, judged assert.Report) Scenario {
	s := Scenario{
		Name: h.Name, File: file, Verdict: judged.Verdict, Seed: h.Seed, RunID: h.RunID, Start: h.Start,
		DurationMS: display.Millis(h.End), Ending: h.Ending, Reason: h.Reason,
		Checks: judged.Results, Leftovers: h.Leftovers,
	}
	for _, phase := range h.Phases {
		sum, p50, p99 := timeline.RequestsIn(h, phase.Span)
		s.Phases = append(s.Phases, Phase{
			Name: phase.Name, Injected: timeline.Injected(h, phase.Name),
			StartMS: display.Millis(phase.Start), DurationMS: display.Millis(timeline.EndOf(h, phase.End) - phase.Start),
			Requests: sum.Count, Errors: sum.Errors, P50MS: display.Millis(p50), P99MS: display.Millis(p99),
			Calls: timeline.CallsIn(h, phase.Span),
		})
	}
	if note := s.uncheckedRecovery(h); note != "" {
		s.Notes = append(s.Notes, note)
	}
	s.Notes = append(s.Notes, UnproxiedNotes(h)...)
	for _, run := range h.SerialRuns {
		s.Notes = append(s.Notes, serialNote(h, run))
	}
	return s
}

func serialNote(h *history.History, run history.SerialRun) string {
	why := fmt.Sprintf("The calls in the phase %q did not show which request made them", run.Phase)
	if run.Skipped != "" {
		return fmt.Sprintf("%s. It could not be repeated with one request at a time, because %s.", why, run.Skipped)
	}
	sum, _, _ := timeline.RequestsIn(h, run.Faulted)
	return fmt.Sprintf("%s, so it was repeated at the end of the run with one request at a time (%d in all). Those requests are in no phase's figures.", why, sum.Count)
}

// uncheckedRecovery says why a run that disturbed the target does not show that it came back, or returns "".
func (s Scenario) uncheckedRecovery(h *history.History) string {
	if h.Ending != history.Completed || len(h.Phases) == 0 {
		return ""
	}
	last := h.Phases[len(h.Phases)-1]
	runs := slices.ContainsFunc(h.Actions, func(a history.Action) bool { return a.Phase == last.Name && a.Kind == "run" })
	recovers := slices.ContainsFunc(s.Checks, func(r assert.Result) bool {
		return r.Phase == last.Name && r.Check == assert.Name(&assert.Recovers{})
	})
	switch {
	case len(timeline.Faults(h, last.Name)) > 0, h.EndsInFault() && !recovers:
		return "Recovery was not checked, because the run ends in a fault. Add a last phase without faults that expects recovers."
	case !last.Baseline && !s.Checked(last.Name):
		return "Recovery was not checked, because the last phase has no checks. Add recovers to it."
	case runs && !recovers:
		return "Recovery was not checked after the last phase's command. Add recovers to that phase, or to one after it."
	}
	return ""
}

// EndedEarly says why the run did not reach its end, or is empty if it did.
func (s Scenario) EndedEarly() string {
	if i := slices.IndexFunc(s.Checks, isFailedAction); i >= 0 && s.Ending == history.SetupFailed {
		return fmt.Sprintf("ended because its %s action failed", s.Checks[i].Subject)
	}
	return map[history.Ending]string{
		history.Running: "still running", history.Interrupted: "interrupted", history.Aborted: "ended by a guard",
		history.SetupFailed: "could not be set up or kept going", history.BaselineBroken: "ended before any fault, as the target was not healthy",
		history.ServiceDied: "ended because a service exited", Invalid: "its file does not load",
	}[s.Ending]
}

func isFailedAction(r assert.Result) bool { return r.Check == "action" }

// Checked reports whether anything was judged in a phase.
func (s Scenario) Checked(phase string) bool {
	return slices.ContainsFunc(s.Checks, func(r assert.Result) bool { return r.Phase == phase })
}

// NotRun is the result of a scenario that never started. It has one inconclusive check, so that no report shows it as green.
func NotRun(name, file string, ending history.Ending, reason string) Scenario {
	return Scenario{
		Name: name, File: file, Verdict: assert.Inconclusive, Ending: ending, Reason: reason,
		Checks: []assert.Result{{
			Check: "run", Verdict: assert.Inconclusive, Message: reason, Measured: map[string]float64{}, File: file,
		}},
	}
}

// Title is its name, and its number if it was repeated.
func (s Scenario) Title() string { return Title(s.Name, s.Repeat) }

// Title names a run of a scenario. A repeat of 0 means that it is the only one.
func Title(name string, repeat int) string {
	if repeat > 0 {
		return fmt.Sprintf("%s (run %d)", name, repeat)
	}
	return name
}

// Tally counts the verdicts of its checks.
func (s Scenario) Tally() Tally {
	return tallyOf(s.Checks, func(r assert.Result) assert.Verdict { return r.Verdict })
}

// Problems are the checks that did not pass, the most telling first.
func (s Scenario) Problems() []assert.Result {
	problems := slices.DeleteFunc(slices.Clone(s.Checks), func(r assert.Result) bool { return r.Verdict == assert.Pass })
	slices.SortStableFunc(problems, MoreTelling)
	return problems
}

// MoreTelling orders checks by verdict, and then puts findings about the run first, since they tend to be the cause of the rest.
func MoreTelling(a, b assert.Result) int {
	rank := func(r assert.Result) int {
		if isFailedAction(r) {
			return -1 // it is why the run ended
		}
		return min(r.Line, 1)
	}
	return cmp.Or(Graver(a.Verdict, b.Verdict), rank(a)-rank(b))
}

// Label names a check within its phase, as in "timeout_fires payments".
func Label(r assert.Result) string { return strings.TrimSpace(r.Check + " " + r.Subject) }

// FullLabel names a check within its scenario, as in "outage: timeout_fires payments".
func FullLabel(r assert.Result) string {
	if r.Phase == "" {
		return Label(r)
	}
	return r.Phase + ": " + Label(r)
}

// Place is where a check was written, as file:line, or "".
func Place(r assert.Result) string {
	if r.File == "" || r.Line == 0 {
		return ""
	}
	return fmt.Sprintf("%s:%d", r.File, r.Line)
}
