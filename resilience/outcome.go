package resilience

import (
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"syscall"
)

// An Outcome is what the result of an attempt says about the dependency.
type Outcome uint8

const (
	// Success means that the dependency did its job, even if the answer was "no such order".
	Success Outcome = iota
	// Failure counts against the dependency and is not retried.
	Failure
	// Transient counts against the dependency and may be retried.
	Transient
	// Throttled may be retried, and counts neither for nor against the dependency.
	Throttled
	// Ignored says nothing about the dependency: the caller left, or the call was never made.
	Ignored
)

func (o Outcome) String() string {
	return enumName(uint8(o), "success", "failure", "transient", "throttled", "ignored")
}

func (o Outcome) failed() bool    { return o == Failure || o == Transient }
func (o Outcome) counts() bool    { return o == Success || o.failed() }
func (o Outcome) retryable() bool { return o == Transient || o == Throttled }

func enumName(value uint8, names ...string) string {
	if int(value) < len(names) {
		return names[value]
	}
	return strconv.Itoa(int(value))
}

// Classify is the default judgement of an error:
//
//   - Success: nil, and a [StatusError] below 500 other than 429
//   - Throttled: 429
//   - Transient: timeouts, connection errors, 502, 503 and 504
//   - Ignored: cancellation, and refusal by a breaker or bulkhead
//   - Failure: all else, including an error that an inner policy has already retried
//
// An error from [Mark] has the outcome that it was given.
func Classify(err error) Outcome {
	if err == nil {
		return Success
	}
	outcome := classifyCause(err)
	if outcome.retryable() && errors.Is(err, ErrRetriesExhausted) {
		if outcome == Throttled {
			return Ignored
		}
		return Failure
	}
	return outcome
}

func classifyCause(err error) Outcome {
	if neverSent(err) {
		return Ignored
	}
	if marked, ok := errors.AsType[*markedError](err); ok {
		return marked.outcome
	}
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.outcome()
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return Transient
	case errors.Is(err, context.Canceled):
		return Ignored
	case isNetworkError(err):
		return Transient
	}
	return Failure
}

func neverSent(err error) bool {
	return isAny(err, ErrBreakerOpen, ErrBulkheadFull, ErrNoEndpoint, errNoTimeLeft)
}

func isNetworkError(err error) bool {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return !dns.IsNotFound
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		// crypto/tls reports alerts, such as a refused certificate, under these two names.
		return op.Op != "remote error" && op.Op != "local error"
	}
	if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() {
		return true
	}
	return isAny(err, io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.ECONNREFUSED, syscall.EPIPE)
}

// Mark wraps err so that [Classify] gives it this outcome. It returns nil for a nil error.
func Mark(err error, outcome Outcome) error {
	if err == nil {
		return nil
	}
	return &markedError{err, outcome}
}

type markedError struct {
	error
	outcome Outcome
}

func (e *markedError) Unwrap() error { return e.error }
