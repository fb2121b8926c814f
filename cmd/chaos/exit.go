package main

import "errors"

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

func exitCodeOf(err error) int {
	if err == nil {
		return exitPass
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.code
	}
	return exitUsage
}
