package resilience

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// RetryConfig sets up retries. Only a [Transient] or [Throttled] attempt is retried, and only if
// the call is safe to repeat: see [Idempotent] and [Policy.Transport].
type RetryConfig struct {
	// MaxAttempts includes the first. Zero means 3.
	MaxAttempts int
	// BaseDelay is the pause before the first retry; it doubles for each one. Zero means 100ms.
	BaseDelay time.Duration
	// MaxDelay caps the pause. Zero means 5s, or BaseDelay if that is longer.
	MaxDelay time.Duration
	// Jitter randomises the pause. Zero means [FullJitter].
	Jitter Jitter
	// MaxRetryAfter is the longest Retry-After worth waiting for; past it, the call gives up at
	// once. Zero means 30s.
	MaxRetryAfter time.Duration
	// Budget caps the retries of all calls together.
	Budget Budget
	// Exclusive makes this the only layer that retries: its attempts run [WithoutRetries].
	Exclusive bool
}

func (c *RetryConfig) validate() error {
	return errors.Join(
		notNegative("Retry.MaxAttempts", c.MaxAttempts),
		notNegative("Retry.BaseDelay", c.BaseDelay),
		notNegative("Retry.MaxDelay", c.MaxDelay),
		require(c.MaxDelay <= 0 || c.BaseDelay <= c.MaxDelay, "Retry.BaseDelay (%v) is longer than MaxDelay (%v)", c.BaseDelay, c.MaxDelay),
		require(c.Jitter <= NoJitter, "Retry.Jitter is %d; use one of the Jitter constants", c.Jitter),
		notNegative("Retry.MaxRetryAfter", c.MaxRetryAfter),
		c.Budget.validate("Retry"),
	)
}

type retrier struct {
	RetryConfig
	budget *budget
}

func newRetrier(c RetryConfig) *retrier {
	c.MaxAttempts = cmp.Or(c.MaxAttempts, 3)
	c.MaxDelay = cmp.Or(c.MaxDelay, max(5*time.Second, c.BaseDelay))
	c.BaseDelay = cmp.Or(c.BaseDelay, min(100*time.Millisecond, c.MaxDelay))
	c.MaxRetryAfter = cmp.Or(c.MaxRetryAfter, 30*time.Second)
	return &retrier{c, newBudget(c.Budget)}
}

type noRetriesKey struct{}

// WithoutRetries returns a context under which no policy retries or hedges, because a layer above
// does. It travels to other services through [Policy.Transport] and [Propagate].
func WithoutRetries(ctx context.Context) context.Context {
	return context.WithValue(ctx, noRetriesKey{}, true)
}

// RetriesDisabled reports whether ctx comes from [WithoutRetries].
func RetriesDisabled(ctx context.Context) bool { return ctx.Value(noRetriesKey{}) != nil }

// retry repeats a call whose first attempt gave res.
func (c *call[T]) retry(ctx context.Context, res result[T]) result[T] {
	p := c.policy
	// A hook may panic while the last answer's body still holds its slot.
	unclaimed := res.body
	defer func() { unclaimed.abandon() }()
	var backoff time.Duration
	for attempts := 1; res.outcome.retryable(); attempts++ {
		backoff = p.retrier.backoff(attempts, backoff)
		pause, reason := p.planRetry(attempts, backoff, c.timeLeft(ctx), res.err)
		if reason != nil {
			res.err = p.named(fmt.Errorf("%w after attempt %d (%w): %w", ErrRetriesExhausted, attempts, reason, res.err))
			p.emit(Event{Kind: EventGaveUp, Attempt: attempts, Err: res.err})
			break
		}
		p.emit(Event{Kind: EventRetry, Attempt: attempts + 1, Duration: pause, Err: res.err})
		due := time.After(pause)
		res.body.drain(min(max(pause, minDrainTime), c.timeLeft(ctx)/2))
		select {
		case <-due:
		case <-ctx.Done():
		}
		last := res.err
		res = c.round(ctx, time.Now())
		unclaimed = res.body
		if res.refused {
			res.err = fmt.Errorf("%w (the attempt before: %w)", res.err, last)
		}
	}
	unclaimed = nil
	return res
}

var (
	errLastAttempt = errors.New("no attempts left")
	errTooLate     = errors.New("the next would be too late")
)

// planRetry returns the pause before the next attempt, or the reason to make none.
func (p *Policy) planRetry(attempts int, backoff, timeLeft time.Duration, cause error) (time.Duration, error) {
	asked := retryAfter(cause)
	switch {
	case attempts >= p.retrier.MaxAttempts:
		return 0, errLastAttempt
	case p.breaker != nil && p.breaker.State() == Open:
		return 0, ErrBreakerOpen
	case asked > p.retrier.MaxRetryAfter || max(asked, backoff) >= timeLeft:
		return 0, errTooLate
	}
	allowed := p.retrier.budget.withdraw()
	switch {
	case !allowed:
		return 0, ErrRetryBudget
	case asked > 0:
		// Clients that were all told the same time should not all return at it.
		return asked + min(backoff, (timeLeft-asked)/2), nil
	}
	return backoff, nil
}

func retryAfter(err error) time.Duration {
	type pauser interface {
		error
		RetryAfter() time.Duration
	}
	if asked, ok := errors.AsType[pauser](err); ok {
		return asked.RetryAfter()
	}
	return 0
}
