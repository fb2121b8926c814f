package resilience

import (
	"context"
	"math"
	"time"
)

// A CallOption describes one call to [Do].
type CallOption struct{ idempotent bool }

// Idempotent declares a call safe to repeat: it only reads, or it sends the same idempotency key
// each time. Without it, [Do] neither retries nor hedges.
func Idempotent() CallOption { return CallOption{idempotent: true} }

// Do runs fn under the policy and returns the result of the attempt that settled the call.
//
// The context given to fn ends at the earliest of the policy's limits and ctx's own deadline, and
// when fn returns. Do waits for fn, so fn must honour that context. A panic in fn reaches the
// caller and counts neither for nor against the dependency.
func Do[T any](ctx context.Context, p *Policy, fn func(context.Context) (T, error), opts ...CallOption) (T, error) {
	res := newCall(p, fn, opts).run(ctx)
	return res.value, res.err
}

// A call is one use of a policy, made of one attempt or more.
type call[T any] struct {
	policy     *Policy
	fn         func(context.Context) (T, error)
	repeatable bool
	// bodyOf finds the part of a value that is read after fn returns. It is nil outside HTTP.
	bodyOf func(T) *responseBody

	deadline time.Time // from TotalTimeout; zero for none
	route    *route    // nil without failover
}

type result[T any] struct {
	value   T
	err     error
	outcome Outcome
	refused bool          // fn did not run
	body    *responseBody // still holds the attempt's context and bulkhead slot
}

func newCall[T any](p *Policy, fn func(context.Context) (T, error), opts []CallOption) *call[T] {
	c := &call[T]{policy: p, fn: fn}
	for _, opt := range opts {
		c.repeatable = c.repeatable || opt.idempotent
	}
	return c
}

func (c *call[T]) run(ctx context.Context) result[T] {
	p := c.policy
	now := time.Now() // read once: the clock is a good part of what a call costs
	if p.totalTimeout > 0 {
		c.deadline = now.Add(p.totalTimeout)
	}
	if p.pool != nil {
		c.route = p.pool.newRoute()
	}
	c.repeatable = c.repeatable && !RetriesDisabled(ctx)
	if p.retrier == nil {
		return c.round(ctx, now)
	}
	p.retrier.budget.deposit(now)
	if p.retrier.Exclusive && c.repeatable {
		ctx = WithoutRetries(ctx)
	}
	res := c.round(ctx, now)
	if c.repeatable && res.outcome.retryable() {
		return c.retry(ctx, res)
	}
	return res
}

// round makes one attempt, with its hedges if it gets any.
func (c *call[T]) round(ctx context.Context, now time.Time) result[T] {
	if h := c.policy.hedger; h != nil && c.repeatable {
		h.budget.deposit(now)
		return c.hedge(ctx)
	}
	return c.attempt(ctx, now)
}

// timeLeft is the time until the call must end.
func (c *call[T]) timeLeft(ctx context.Context) time.Duration {
	left := time.Duration(math.MaxInt64)
	if deadline, ok := ctx.Deadline(); ok {
		left = time.Until(deadline)
	}
	if !c.deadline.IsZero() {
		left = min(left, time.Until(c.deadline))
	}
	return left
}
