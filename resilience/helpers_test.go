package resilience_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/chaos/chaos/resilience"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	errUnavailable = &resilience.StatusError{Code: 503}
	errNotFound    = &resilience.StatusError{Code: 404}
)

type operation = func(context.Context) (string, error)

func succeed(context.Context) (string, error) { return "ok", nil }

func failWith(err error) operation {
	return func(context.Context) (string, error) { return "", err }
}

func hang(ctx context.Context) (string, error) {
	<-ctx.Done()
	return "", ctx.Err()
}

func after(d time.Duration, op operation) operation {
	return func(ctx context.Context) (string, error) {
		select {
		case <-time.After(d):
			return op(ctx)
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

func counted(calls *int, op operation) operation {
	return func(ctx context.Context) (string, error) {
		*calls++
		return op(ctx)
	}
}

// do makes a call that is safe to repeat.
func do(ctx context.Context, p *resilience.Policy, op operation) error {
	_, err := resilience.Do(ctx, p, op, resilience.Idempotent())
	return err
}

// begin starts a call and lets it run until it blocks.
func begin(ctx context.Context, p *resilience.Policy, op operation) <-chan error {
	done := make(chan error, 1)
	go func() { done <- do(ctx, p, op) }()
	synctest.Wait()
	return done
}

func within(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

func cancelledAfter(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(d, cancel)
	return ctx
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// is checks that err matches every one of wants.
func is(t *testing.T, err error, wants ...error) {
	t.Helper()
	for _, want := range wants {
		if !errors.Is(err, want) {
			t.Fatalf("got error %v, want %v", err, want)
		}
	}
}

func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}
