package grpcresilience

import (
	"context"
	"errors"
	"strconv"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/chaos/chaos/resilience"
)

// classified tells the policy what a call's status means, and what pause the server asked for.
func classified(err error, trailer metadata.MD) error {
	if err == nil {
		return nil
	}
	outcome := outcomeOf(status.Code(err))
	if values := trailer.Get("grpc-retry-pushback-ms"); len(values) > 0 {
		// By gRPC's rule, a negative or unreadable pause means "do not retry".
		pause := forever
		if ms, parseErr := strconv.ParseUint(values[0], 10, 32); parseErr == nil {
			pause = time.Duration(ms) * time.Millisecond
		}
		err = pushback{err, pause}
	}
	return resilience.Mark(err, outcome)
}

const forever = time.Duration(1<<63 - 1)

func outcomeOf(code codes.Code) resilience.Outcome {
	switch code {
	case codes.Unavailable, codes.DeadlineExceeded:
		return resilience.Transient
	case codes.ResourceExhausted:
		return resilience.Throttled
	case codes.Internal, codes.Unknown, codes.DataLoss:
		return resilience.Failure
	case codes.Canceled:
		return resilience.Ignored
	}
	return resilience.Success
}

type pushback struct {
	error
	pause time.Duration
}

func (e pushback) Unwrap() error             { return e.error }
func (e pushback) RetryAfter() time.Duration { return e.pause }

type statusCarrier interface {
	error
	GRPCStatus() *status.Status
}

// withStatus gives err the status that the server sent, or else the nearest to the policy's refusal.
func withStatus(err error) error {
	if err == nil {
		return nil
	}
	if sent, ok := errors.AsType[statusCarrier](err); ok {
		return statusError{err, sent.GRPCStatus()}
	}
	code := codes.Unknown
	switch {
	case errors.Is(err, resilience.ErrBreakerOpen), errors.Is(err, resilience.ErrNoEndpoint):
		code = codes.Unavailable
	case errors.Is(err, resilience.ErrBulkheadFull):
		code = codes.ResourceExhausted
	case errors.Is(err, context.DeadlineExceeded):
		code = codes.DeadlineExceeded
	case errors.Is(err, context.Canceled):
		code = codes.Canceled
	}
	return statusError{err, status.New(code, err.Error())}
}

type statusError struct {
	error
	status *status.Status
}

func (e statusError) Unwrap() error              { return e.error }
func (e statusError) GRPCStatus() *status.Status { return e.status }
