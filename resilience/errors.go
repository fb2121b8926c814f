package resilience

import (
	"context"
	"errors"
)

// Test for these with [errors.Is]. The error that led to one stays in the chain.
var (
	// ErrTimeout means that a policy's time limit ran out. It also matches [context.DeadlineExceeded].
	ErrTimeout error = deadlineError("timed out")
	// ErrBreakerOpen means that the circuit breaker refused the call.
	ErrBreakerOpen = errors.New("circuit breaker is open")
	// ErrBulkheadFull means that the bulkhead had no slot for the call.
	ErrBulkheadFull = errors.New("bulkhead is full")
	// ErrNoEndpoint means that every endpoint is down and [FailoverConfig.FailFast] is set.
	ErrNoEndpoint = errors.New("every endpoint is down")
	// ErrRetriesExhausted means that no attempts, time or budget remained for another try.
	ErrRetriesExhausted = errors.New("gave up retrying")
	// ErrRetryBudget accompanies ErrRetriesExhausted when the budget was what ran out.
	ErrRetryBudget = errors.New("retry budget is spent")
)

// errNoTimeLeft is a deadline that says nothing about the dependency's health.
var errNoTimeLeft error = deadlineError("no time left to make the call")

type deadlineError string

func (e deadlineError) Error() string { return string(e) }
func (deadlineError) Unwrap() error   { return context.DeadlineExceeded }

// Timeout makes [net/url.Error] and [os.IsTimeout] report a timeout.
func (deadlineError) Timeout() bool { return true }

func isAny(err error, targets ...error) bool {
	for _, target := range targets {
		if errors.Is(err, target) {
			return true
		}
	}
	return false
}
