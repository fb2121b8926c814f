package main

import (
	"errors"
	"slices"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/cmd/chaos/internal/report"
)

const (
	exitPass         = 0
	exitFail         = 1 // a check failed or a guard aborted
	exitUsage        = 2 // a bad file or bad usage; also any error that names no code
	exitInconclusive = 3 // or could not be set up
	exitInterrupted  = 130
)

type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string {
	if e.cause == nil {
		return ""
	}
	return e.cause.Error()
}

func (e exitError) Unwrap() error { return e.cause }

// withExit makes a command end with code. The cause is printed; pass nil if all has been said.
func withExit(code int, cause error) error { return exitError{code, cause} }

// exitForVerdict ends a command with a verdict's code.
func exitForVerdict(v assert.Verdict) error {
	switch v {
	case assert.Pass:
		return nil
	case assert.Fail:
		return withExit(exitFail, nil)
	default:
		return withExit(exitInconclusive, nil)
	}
}

// exitForReport ends a command with a report's code, and with the error of writing the report, which spoils a pass.
// A failure outranks a bad file, and that an inconclusive run.
func exitForReport(r report.Report, unwritten error) error {
	code := exitCodeOf(exitForVerdict(r.Verdict))
	switch {
	case r.Interrupted:
		code = exitInterrupted
	case code != exitFail && slices.ContainsFunc(r.Scenarios, func(s report.Scenario) bool { return s.Ending == report.Invalid }):
		code = exitUsage
	case code == exitPass && unwritten != nil:
		code = exitInconclusive
	}
	return withExit(code, unwritten)
}

func exitCodeOf(err error) int {
	if err == nil {
		return exitPass
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.code
	}
	return exitUsage
}
