package resilience

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"
)

// A discarded body is read so that its connection can be reused, unless it is long or slow.
const (
	drainBytes   = 256 << 10
	minDrainTime = 100 * time.Millisecond
)

// A responseBody keeps its attempt alive until it is read, closed or out of time.
type responseBody struct {
	io.ReadCloser
	ctx    context.Context
	cancel context.CancelFunc

	mu      sync.Mutex
	reading bool
	ended   bool
	onEnd   []func(readErr error)
}

func (b *responseBody) watch(ctx context.Context, cancel context.CancelFunc, onEnd func(readErr error)) {
	b.ctx, b.cancel = ctx, cancel
	// A body that nobody closes must not keep its slot. A read under way reports its own error.
	stop := context.AfterFunc(ctx, func() {
		b.mu.Lock()
		reading := b.reading
		b.mu.Unlock()
		if !reading {
			b.end(nil)
		}
	})
	b.afterEnd(func(readErr error) {
		stop()
		onEnd(readErr)
	})
}

func (b *responseBody) afterEnd(f func(readErr error)) {
	b.mu.Lock()
	ended := b.ended
	b.onEnd = append(b.onEnd, f)
	b.mu.Unlock()
	if ended {
		f(nil)
	}
}

func (b *responseBody) end(readErr error) {
	b.mu.Lock()
	onEnd, ended := b.onEnd, b.ended
	b.ended = true
	b.mu.Unlock()
	if ended {
		return
	}
	for _, f := range slices.Backward(onEnd) {
		defer f(readErr) // each runs even if a hook panics in one before it
	}
}

func (b *responseBody) setReading(reading bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reading = reading
}

func (b *responseBody) Read(p []byte) (int, error) {
	b.setReading(true)
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		b.end(err)
		return n, err
	}
	b.setReading(false)
	if err != nil || b.ctx.Err() != nil {
		b.end(nil)
	}
	return n, err
}

func (b *responseBody) Close() (err error) {
	defer func() { err = b.ReadCloser.Close() }() // even if a hook panics
	// Ending first keeps a read that Close interrupts from counting as a failure.
	b.end(nil)
	return nil
}

// abandon closes a body that a panic keeps from the caller, if there is one.
func (b *responseBody) abandon() {
	if b != nil {
		_ = b.Close()
	}
}

// drain lets go of a body that the caller will not see, if there is one.
func (b *responseBody) drain(limit time.Duration) {
	if b == nil {
		return
	}
	timer := time.AfterFunc(limit, b.cancel)
	defer timer.Stop()
	_, _ = io.CopyN(io.Discard, b, drainBytes) // failing costs only the connection
	_ = b.Close()
}
