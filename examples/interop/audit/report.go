package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/chaos/chaos/examples/internal/e2e"
)

// report is the part of `chaos audit --json` that is compared, as any script would read it.
type report struct {
	Ending       string
	Duration     millis `json:"duration_ms"`
	Dependencies []struct {
		Name    string
		Traffic []use
	}
	Pairs    []struct{ Dependencies [2]string }
	Findings []struct{ ID, Dependency, Traffic string }

	exitCode int
	output   string
}

type use struct {
	Name    string
	Timeout period
	Retries struct {
		Attempts int
		AtLeast  bool `json:"at_least"`
	}
	Breaker struct {
		Threshold int
		Cooldown  period
		Probes    limit
	}
	Concurrency    limit
	BreakingPoints []struct{ Kind, Held, Broke, Inconclusive, Scenario string } `json:"breaking_points"`
}

type millis float64

func (m millis) duration() time.Duration {
	return time.Duration(float64(m) * float64(time.Millisecond)).Round(time.Millisecond)
}

type period struct {
	Seen  bool
	After millis `json:"after_ms"`
}

type limit struct {
	Seen  bool
	Calls int
}

func ifSeen[T any](seen bool, value T) (zero T) {
	if seen {
		return value
	}
	return zero
}

func (u use) settings() settings {
	b := u.Breaker
	return settings{
		timeout: ifSeen(u.Timeout.Seen, u.Timeout.After.duration()), cooldown: ifSeen(b.Cooldown.Seen, b.Cooldown.After.duration()),
		attempts: ifSeen(!u.Retries.AtLeast, u.Retries.Attempts), threshold: b.Threshold,
		probes: ifSeen(b.Probes.Seen, b.Probes.Calls), limit: ifSeen(u.Concurrency.Seen, u.Concurrency.Calls),
	}
}

// measured is what the audit saw of the first dependency.
func (r report) measured() (s settings) {
	if len(r.Dependencies) > 0 && len(r.Dependencies[0].Traffic) > 0 {
		s = r.Dependencies[0].Traffic[0].settings()
	}
	return s
}

// audit runs `chaos audit` in dir, or in the working directory. An error means that it left no report.
func audit(ctx context.Context, dir, file string, vars map[string]string, args ...string) (r report, err error) {
	chaos, err := e2e.Compile("cmd/chaos")
	if err != nil {
		return r, err
	}
	for name, value := range vars {
		args = append(args, "--var", name+"="+value)
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, chaos, append([]string{"audit", file, "--json", "-"}, args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	ended := cmd.Run()
	if json.Unmarshal(stdout.Bytes(), &r) != nil {
		return r, fmt.Errorf("chaos audit %s left no report: %w\n%s", file, ended, &stderr)
	}
	r.exitCode, r.output = cmd.ProcessState.ExitCode(), stderr.String()
	return r, nil
}
