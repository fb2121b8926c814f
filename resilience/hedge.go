package resilience

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"
)

// HedgeConfig sets up hedging: while an attempt is slow, another starts beside it. The first to
// succeed wins and the rest are cancelled. Only calls that are safe to repeat are hedged, and their
// function must be safe to run concurrently.
type HedgeConfig struct {
	// Delay is the wait before each hedge. Set it near the dependency's 95th percentile. Zero means 100ms.
	Delay time.Duration
	// MaxHedges is how many may join one attempt. Zero means 1.
	MaxHedges int
	// Budget caps the hedges of all calls together.
	Budget Budget
}

func (c *HedgeConfig) validate() error {
	return errors.Join(
		notNegative("Hedge.Delay", c.Delay),
		notNegative("Hedge.MaxHedges", c.MaxHedges),
		c.Budget.validate("Hedge"),
	)
}

type hedger struct {
	delay  time.Duration
	max    int
	budget *budget
}

func newHedger(c HedgeConfig) *hedger {
	return &hedger{cmp.Or(c.Delay, 100*time.Millisecond), cmp.Or(c.MaxHedges, 1), newBudget(c.Budget)}
}

// A hedgedCall is an attempt and its hedges.
type hedgedCall[T any] struct {
	call    call[T]
	results chan hedgeResult[T]
	over    chan struct{}
	cancels []context.CancelFunc
}

type hedgeResult[T any] struct {
	result[T]
	attempt  int
	panicked error
}

func (c *call[T]) hedge(ctx context.Context) result[T] {
	r := &hedgedCall[T]{call: *c, results: make(chan hedgeResult[T]), over: make(chan struct{})}
	winner := hedgeResult[T]{attempt: -1}
	defer func() { r.stop(winner) }()
	winner = r.run(ctx)
	return winner.result
}

func (r *hedgedCall[T]) run(ctx context.Context) hedgeResult[T] {
	p := r.call.policy
	ticker := time.NewTicker(p.hedger.delay)
	defer ticker.Stop()
	r.start(ctx)
	var best hedgeResult[T]
	decided := false
	defer func() {
		if !decided {
			best.body.abandon()
		}
	}()
	for ended := 0; ended < len(r.cancels); {
		select {
		case <-ticker.C:
			if len(r.cancels) > p.hedger.max || ctx.Err() != nil {
				continue
			}
			allowed := p.hedger.budget.withdraw()
			if allowed {
				p.emit(Event{Kind: EventHedge, Attempt: len(r.cancels) + 1})
				r.start(ctx)
			}
		case f := <-r.results:
			if f.panicked != nil {
				panic(f.panicked)
			}
			// A hedge that was refused says less than any attempt that ran.
			ended++
			if ended == 1 || !f.refused {
				best, f = f, best
			}
			f.body.drain(0)
			if best.outcome == Success {
				decided = true
				return best
			}
		}
	}
	decided = true
	return best
}

func (r *hedgedCall[T]) start(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	f := hedgeResult[T]{attempt: len(r.cancels), panicked: errors.New("a hedged attempt ended its goroutine")}
	r.cancels = append(r.cancels, cancel)
	go func() {
		defer func() {
			if value := recover(); value != nil {
				f.panicked = fmt.Errorf("panic in a hedged attempt: %v\n%s", value, debug.Stack())
			}
			r.deliver(f)
		}()
		f.result = r.call.attempt(ctx, time.Now())
		f.panicked = nil
	}()
}

func (r *hedgedCall[T]) deliver(f hedgeResult[T]) {
	select {
	case r.results <- f:
	case <-r.over:
		f.body.drain(minDrainTime)
		if f.panicked != nil {
			r.call.policy.emit(Event{Kind: EventAttempt, Outcome: Failure, Err: f.panicked})
		}
	}
}

// stop cancels every attempt, sparing the winner until its body has been read.
func (r *hedgedCall[T]) stop(winner hedgeResult[T]) {
	close(r.over)
	for attempt, cancel := range r.cancels {
		if attempt == winner.attempt && winner.body != nil {
			winner.body.afterEnd(func(error) { cancel() })
		} else {
			cancel()
		}
	}
}
