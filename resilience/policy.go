package resilience

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// NoTimeout, as [Config.Timeout], leaves attempts limited only by TotalTimeout and the context.
const NoTimeout time.Duration = -1

// Config describes how to call one dependency. A part left nil is off; a pointer to its zero
// value turns it on with the defaults.
type Config struct {
	// Name identifies the dependency in errors, events and metrics.
	Name string
	// Timeout limits each attempt, through its context. Zero means 10s; see [NoTimeout].
	Timeout time.Duration
	// TotalTimeout limits a whole call, with its retries and waits. Zero means no such limit.
	TotalTimeout time.Duration

	Retry    *RetryConfig
	Hedge    *HedgeConfig
	Breaker  *BreakerConfig
	Bulkhead *BulkheadConfig
	Failover *FailoverConfig

	// Classify judges the error of an attempt, and is never given nil. Nil means [Classify].
	Classify func(error) Outcome
	// OnEvent is told what the policy does. Calls wait for it, and may run it concurrently.
	OnEvent func(Event)
}

// Validate reports the settings that [New] would panic on.
func (c Config) Validate() error {
	problems := []error{
		require(c.Timeout >= 0 || c.Timeout == NoTimeout, "Timeout is %v; it must be 0 or more, or NoTimeout", c.Timeout),
		notNegative("TotalTimeout", c.TotalTimeout),
	}
	if c.Retry != nil {
		problems = append(problems, c.Retry.validate())
	}
	if c.Hedge != nil {
		problems = append(problems, c.Hedge.validate())
	}
	if c.Breaker != nil {
		problems = append(problems, c.Breaker.Validate())
	}
	if c.Bulkhead != nil {
		problems = append(problems, c.Bulkhead.Validate())
	}
	if c.Failover != nil {
		problems = append(problems, c.Failover.validate())
	}
	if err := errors.Join(problems...); err != nil {
		return fmt.Errorf("policy %q: %w", c.Name, err)
	}
	return nil
}

// A Policy applies a [Config] to calls, and holds what they share: the breaker's record, the
// bulkhead's slots and the budgets. It is safe for concurrent use and needs no closing.
type Policy struct {
	name, key             string
	timeout, totalTimeout time.Duration

	retrier  *retrier
	hedger   *hedger
	breaker  *Breaker
	bulkhead *Bulkhead
	pool     *pool

	classify func(error) Outcome
	onEvent  func(Event)
	// hasTransport makes attempts mark their context, which other policies need not pay for.
	hasTransport atomic.Bool
}

// New returns a policy. It panics if cfg is not valid.
func New(cfg Config) *Policy {
	mustBeValid(cfg.Validate())
	p := &Policy{
		name:         cfg.Name,
		timeout:      cmp.Or(cfg.Timeout, 10*time.Second),
		totalTimeout: cfg.TotalTimeout,
		classify:     cfg.Classify,
		onEvent:      cfg.OnEvent,
	}
	if p.classify == nil {
		p.classify = Classify
	}
	if cfg.Retry != nil {
		p.retrier = newRetrier(*cfg.Retry)
	}
	if cfg.Hedge != nil {
		p.hedger = newHedger(*cfg.Hedge)
	}
	if cfg.Breaker != nil {
		p.breaker = p.newBreaker(*cfg.Breaker)
	}
	if cfg.Bulkhead != nil {
		p.bulkhead = NewBulkhead(*cfg.Bulkhead)
	}
	if cfg.Failover != nil {
		p.pool = newPool(*cfg.Failover, p.emit)
	}
	return p
}

func (p *Policy) newBreaker(cfg BreakerConfig) *Breaker {
	hook := cfg.OnStateChange
	cfg.OnStateChange = func(from, to State) {
		p.emit(Event{Kind: EventStateChange, From: from, To: to})
		if hook != nil {
			hook(from, to)
		}
	}
	return NewBreaker(cfg)
}

// Status is a snapshot of a policy. Fields of parts that it lacks are zero.
type Status struct {
	Name    string
	Breaker State
	// InFlight and Queued count the calls in the bulkhead and waiting for it.
	InFlight, Queued int
	Endpoints        []EndpointStatus
}

// Status returns a snapshot, for a health page or metrics.
func (p *Policy) Status() Status {
	s := Status{Name: p.name}
	if p.breaker != nil {
		s.Breaker = p.breaker.State()
	}
	if p.bulkhead != nil {
		s.InFlight, s.Queued = len(p.bulkhead.slots), int(p.bulkhead.queued.Load())
	}
	if p.pool != nil {
		s.Endpoints = p.pool.status()
	}
	return s
}

// named says which dependency an error of the policy's own is about.
func (p *Policy) named(err error) error {
	if p.name == "" {
		return err
	}
	return &namedError{p.name, err}
}

type namedError struct {
	name string
	err  error
}

func (e *namedError) Error() string { return e.name + ": " + e.err.Error() }
func (e *namedError) Unwrap() error { return e.err }
