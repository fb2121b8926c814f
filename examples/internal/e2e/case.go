// Package e2e runs scenarios through the chaos binary, as a user would, and compares the verdicts with the right ones.
package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"
)

// Case is a run of a scenario and how it must come out.
type Case struct {
	File string
	Vars map[string]string
	// Args are further arguments of `chaos run`, and Env further NAME=VALUE pairs for it.
	Args, Env []string
	// Want lists the checks that must not pass, as "check" or "phase/check". All others must.
	Want map[string]Verdict
	// MayBeUndecided lists checks that the run need not hold the evidence for. They may be inconclusive, but not wrong.
	MayBeUndecided []string
	// Figures are measurements that must have exactly these values.
	Figures []Figure
}

// Figure is one measurement of a check. A report leaves out some that are zero.
type Figure struct {
	Check, Name string
	Value       float64
}

// patience is far longer than any scenario of the examples.
const patience = 3 * time.Minute

// starts spaces runs out. Starting is the costly part of one, and many at once would starve each other's baselines.
var starts = time.Tick(300 * time.Millisecond / time.Duration(runtime.GOMAXPROCS(0)))

// Execute runs the case once, and leaves its report and history in dir.
func (c Case) Execute(ctx context.Context, dir string) (Report, error) {
	chaos, err := Compile("cmd/chaos")
	if err != nil {
		return Report{}, err
	}
	reportFile, historyFile := filepath.Join(dir, "report.json"), filepath.Join(dir, "history")
	args := append([]string{"run", c.File, "--json", reportFile, "--history", historyFile}, c.Args...)
	for name, value := range c.Vars {
		args = append(args, "--var", name+"="+value)
	}

	<-starts
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, chaos, args...)
	// Failures that a test expects must not turn up as annotations of the CI job.
	cmd.Env = append(append(os.Environ(), "GITHUB_ACTIONS=", "GITHUB_STEP_SUMMARY="), c.Env...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 15 * time.Second
	output, runErr := cmd.CombinedOutput()

	var file struct{ Scenarios []Report }
	data, err := os.ReadFile(reportFile)
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if err != nil || len(file.Scenarios) != 1 {
		return Report{}, fmt.Errorf("chaos run %s (%v) left no report of one scenario (%v):\n%s", c.File, runErr, err, output) //nolint:errorlint // either may be nil
	}
	report := file.Scenarios[0]
	report.ExitCode, report.Output, report.History = cmd.ProcessState.ExitCode(), string(output), historyFile
	return report, nil
}

// Wanted is the right verdict for one of the case's checks.
func (c Case) Wanted(check Check) Verdict {
	for _, key := range check.keys() {
		if verdict, ok := c.Want[key]; ok {
			return verdict
		}
	}
	return Pass
}

// Results are the report's checks, and a pass for each finding that the case wants and the report lacks, such as
// a fault that hit nothing. In a run that never came to its faults, such a finding is inconclusive instead.
func (c Case) Results(report Report) []Check {
	results := slices.Clone(report.Checks)
	for key := range c.Want {
		if report.Find(key).Verdict != "" {
			continue
		}
		absent := Check{Check: key, Verdict: Pass, Message: "the report has no such check"}
		if report.Find("baseline").Verdict != "" || report.Find("setup").Verdict != "" {
			absent.Verdict = Inconclusive
		}
		results = append(results, absent)
	}
	return results
}

// Mismatches are the checks whose verdict is not the right one.
func (c Case) Mismatches(report Report) []Check {
	var wrong []Check
	for _, check := range c.Results(report) {
		excused := check.Verdict == Inconclusive && slices.Contains(c.MayBeUndecided, check.Check)
		if want := c.Wanted(check); want != Any && want != check.Verdict && !excused {
			wrong = append(wrong, check)
		}
	}
	return wrong
}
