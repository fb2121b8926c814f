package resilience

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// BulkheadConfig sets up a concurrency limit.
type BulkheadConfig struct {
	// MaxConcurrent is how many calls may run at once. Zero means 64.
	MaxConcurrent int
	// MaxQueue is how many more may wait, first come first served. Zero means none.
	MaxQueue int
	// MaxWait is how long one may wait in the queue. Zero means 1s.
	MaxWait time.Duration
}

// Validate reports the settings that [NewBulkhead] would panic on.
func (c BulkheadConfig) Validate() error {
	return errors.Join(
		notNegative("Bulkhead.MaxConcurrent", c.MaxConcurrent),
		notNegative("Bulkhead.MaxQueue", c.MaxQueue),
		notNegative("Bulkhead.MaxWait", c.MaxWait),
		require(c.MaxWait == 0 || c.MaxQueue != 0, "Bulkhead.MaxWait needs MaxQueue, to say how many calls may wait"),
	)
}

// A Bulkhead limits the calls in flight, so that one slow dependency cannot tie up a whole
// service. It is safe for concurrent use.
type Bulkhead struct {
	slots    chan struct{}
	queued   atomic.Int64
	maxQueue int64
	maxWait  time.Duration
}

// NewBulkhead returns an empty bulkhead. It panics if cfg is not valid.
func NewBulkhead(cfg BulkheadConfig) *Bulkhead {
	mustBeValid(cfg.Validate())
	return &Bulkhead{
		slots:    make(chan struct{}, cmp.Or(cfg.MaxConcurrent, 64)),
		maxQueue: int64(cfg.MaxQueue),
		maxWait:  cmp.Or(cfg.MaxWait, time.Second),
	}
}

// Acquire takes a slot, which the caller must give back with [Bulkhead.Release]. It fails with
// [ErrBulkheadFull], or with the context's error.
func (b *Bulkhead) Acquire(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if b.tryAcquire() {
		return nil
	}
	return b.wait(ctx, b.maxWait)
}

// Release gives back a slot. It panics if none is taken.
func (b *Bulkhead) Release() {
	select {
	case <-b.slots:
	default:
		panic("resilience: Bulkhead.Release without Acquire")
	}
}

func (b *Bulkhead) tryAcquire() bool {
	select {
	case b.slots <- struct{}{}:
		return true
	default:
		return false
	}
}

func (b *Bulkhead) wait(ctx context.Context, limit time.Duration) error {
	if !b.joinQueue() {
		return ErrBulkheadFull
	}
	defer b.queued.Add(-1)
	select {
	case b.slots <- struct{}{}:
		return nil
	case <-time.After(limit):
		return ErrBulkheadFull
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (b *Bulkhead) joinQueue() bool {
	for {
		queued := b.queued.Load()
		if queued >= b.maxQueue {
			return false
		}
		joined := b.queued.CompareAndSwap(queued, queued+1)
		if joined {
			return true
		}
	}
}
