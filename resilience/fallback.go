package resilience

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// A Fallback makes a substitute for the answer that cause prevented. Its context is the caller's,
// whose deadline may have passed.
type Fallback[T any] func(ctx context.Context, cause error) (T, error)

// Value returns a fallback that always gives v.
func Value[T any](v T) Fallback[T] {
	return func(context.Context, error) (T, error) { return v, nil }
}

// A Result is an answer that may be second best.
type Result[T any] struct {
	Value T
	// Cause is why Value is a substitute. It is nil when the dependency answered.
	Cause error
	// Stale marks a value from a [LastGood], and Age says how long ago it was fetched.
	Stale bool
	Age   time.Duration
}

// DoWithFallback is [Do], turning to fallback when the dependency fails or the call is refused.
// An error that is a proper answer (a [Success], such as a 404) is returned as it is, and so is the
// caller's cancellation. If fallback fails too, the error holds both causes.
func DoWithFallback[T any](ctx context.Context, p *Policy, fn func(context.Context) (T, error), fallback Fallback[T], opts ...CallOption) (Result[T], error) {
	res := newCall(p, fn, opts).run(ctx)
	if !res.wantsFallback(ctx) {
		return Result[T]{Value: res.value}, res.err
	}
	value, err := fallback(ctx, res.err)
	if err != nil {
		if !errors.Is(err, res.err) {
			err = fmt.Errorf("%w; the fallback failed too: %w", res.err, err)
		}
		return Result[T]{Cause: res.err}, err
	}
	p.emit(Event{Kind: EventFallback, Err: res.err})
	return Result[T]{Value: value, Cause: res.err}, nil
}

func (r *result[T]) wantsFallback(ctx context.Context) bool {
	return r.outcome != Success && !errors.Is(ctx.Err(), context.Canceled)
}
