package resilience

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// An attempt is what one run of a call's function holds, and must give back.
type attempt struct {
	policy          *Policy
	caller, ctx     context.Context
	cancel          context.CancelFunc
	permit          Permit
	hasSlot         bool
	endpoint        string
	endpointPermit  Permit
	began, deadline time.Time
}

func (c *call[T]) attempt(ctx context.Context, now time.Time) (res result[T]) {
	a := attempt{policy: c.policy, caller: ctx, ctx: ctx, began: now}
	res.outcome = Ignored // stands if the attempt is refused or panics
	var unclaimed *responseBody
	defer func() {
		defer unclaimed.abandon()
		if res.body == nil {
			defer a.release() // even if a hook panics
			a.report(res.outcome, a.permit.slow())
		}
	}()
	if err := a.admit(c.deadline, c.route); err != nil {
		res.err, res.refused = c.policy.named(err), true
		c.policy.emit(Event{Kind: EventRejected, Err: err})
		return res
	}
	value, err := c.fn(a.ctx)
	if c.bodyOf != nil {
		unclaimed = c.bodyOf(value)
	}
	outcome, err := a.judge(err)
	a.announce(outcome, err)
	res = result[T]{value: value, err: err, outcome: outcome, body: unclaimed}
	if res.body != nil {
		a.handOver(res.body, outcome)
	}
	unclaimed = nil
	return res
}

// admit passes the breaker and the bulkhead, picks an endpoint and starts the clock.
func (a *attempt) admit(deadline time.Time, route *route) (err error) {
	p := a.policy
	err = a.expired(deadline)
	if err != nil {
		return err
	}
	if p.breaker != nil {
		a.permit, err = p.breaker.Allow()
		if err != nil {
			return err
		}
	}
	if p.bulkhead != nil {
		err = a.takeSlot(deadline)
		if err != nil {
			return err
		}
	}
	if route != nil {
		a.endpoint, a.endpointPermit, err = route.next()
		if err != nil {
			return err
		}
		a.ctx = context.WithValue(a.ctx, endpointKey{}, a.endpoint)
	}
	a.startClock(deadline)
	if p.hasTransport.Load() {
		a.ctx = context.WithValue(a.ctx, attemptKey{p}, a.ctx)
	}
	return nil
}

type attemptKey struct{ policy *Policy }

// runningAttempt returns the context of the policy's attempt that ctx is bound by, or nil.
func (p *Policy) runningAttempt(ctx context.Context) context.Context {
	attempt, ok := ctx.Value(attemptKey{p}).(context.Context)
	if !ok || attempt.Err() != nil || ctx.Done() == nil {
		return nil
	}
	return attempt
}

// expired reports why there is no point in starting.
func (a *attempt) expired(deadline time.Time) error {
	if err := a.caller.Err(); err != nil {
		if errors.Is(err, context.DeadlineExceeded) {
			return errNoTimeLeft
		}
		return err
	}
	if !deadline.IsZero() && !a.began.Before(deadline) {
		return fmt.Errorf("%w: %w", ErrTimeout, errNoTimeLeft)
	}
	return nil
}

func (a *attempt) takeSlot(deadline time.Time) error {
	b := a.policy.bulkhead
	a.hasSlot = b.tryAcquire()
	if a.hasSlot {
		return nil
	}
	limit := b.maxWait
	if !deadline.IsZero() {
		limit = min(limit, time.Until(deadline))
	}
	err := b.wait(a.caller, limit)
	a.hasSlot, a.began = err == nil, time.Now()
	a.permit.startClock()
	if expired := a.expired(deadline); expired != nil {
		return expired
	}
	return err
}

func (a *attempt) startClock(deadline time.Time) {
	p := a.policy
	if p.timeout != NoTimeout {
		if own := a.began.Add(p.timeout); deadline.IsZero() || own.Before(deadline) {
			deadline = own
		}
	}
	a.deadline = deadline
	if deadline.IsZero() {
		a.ctx, a.cancel = context.WithCancel(a.ctx)
	} else {
		a.ctx, a.cancel = context.WithDeadlineCause(a.ctx, deadline, ErrTimeout)
	}
}

// judge classifies the function's error. Libraries report an ended context in many ways, so the
// context has the last word.
func (a *attempt) judge(err error) (Outcome, error) {
	if err == nil {
		return Success, nil
	}
	outcome := a.policy.classify(err)
	switch ended := a.ended(); {
	case errors.Is(ended, context.Canceled):
		return Ignored, withCause(ended, err)
	case ended != nil:
		outcome, err = Transient, a.policy.named(withCause(ended, err))
		if neverSent(err) {
			outcome = Ignored
		}
	}
	if outcome == Transient && clientOutOfTime(a.ctx) {
		outcome = Ignored
	}
	return outcome, err
}

// ended says why the attempt's time is over, or nil. A socket that copied the deadline may notice
// it just before the context does.
func (a *attempt) ended() error {
	err := a.ctx.Err()
	if errors.Is(context.Cause(a.ctx), ErrTimeout) || err == nil && !a.deadline.IsZero() && time.Until(a.deadline) <= 0 {
		return ErrTimeout
	}
	return err
}

func withCause(reason, cause error) error {
	if errors.Is(cause, reason) {
		return cause
	}
	return fmt.Errorf("%w: %w", reason, cause)
}

func (a *attempt) announce(outcome Outcome, err error) {
	if a.policy.onEvent != nil {
		a.policy.emit(Event{Kind: EventAttempt, Outcome: outcome, Duration: time.Since(a.began), Endpoint: redacted(a.endpoint), Err: err})
	}
}

func (a *attempt) report(outcome Outcome, slow bool) {
	defer a.endpointPermit.finish(outcome, false) // even if the breaker's hook panics
	a.permit.finish(outcome, slow)
}

func (a *attempt) release() {
	if a.cancel != nil {
		a.cancel()
	}
	if a.hasSlot {
		a.policy.bulkhead.Release()
	}
}

// handOver keeps the attempt alive until its body ends. Good headers followed by a broken body
// are a failure, so that report waits too, unless the body may stream for ever.
func (a attempt) handOver(body *responseBody, outcome Outcome) {
	slow := a.permit.slow()
	_, bounded := a.ctx.Deadline()
	wait := outcome == Success && bounded
	body.watch(a.ctx, a.cancel, func(readErr error) {
		defer a.release()
		if wait {
			final, _ := a.judge(readErr)
			a.report(final, slow)
		}
	})
	if !wait {
		a.report(outcome, slow)
	}
}
