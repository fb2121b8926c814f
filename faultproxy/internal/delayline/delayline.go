// Package delayline queues the bytes of one direction of a connection while faults act on them.
package delayline

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chaos/chaos/faultproxy/internal/socket"
)

// Every line may hold baseLimit. To delay a fast stream without slowing it takes more, so a line may grow to
// lineLimit while its bytes are not yet overdue, and while all lines together are under processLimit.
const (
	baseLimit    = 1 << 20               // about what a socket buffers
	lineLimit    = 256 << 20             // a second of latency at 2 Gbit/s
	processLimit = 512 << 20             // both directions of such a stream
	overdue      = 20 * time.Millisecond // beyond a late timer, so the receiver is what holds the bytes up
)

var processSize atomic.Int64

// Item is some bytes, or the end of the stream.
type Item struct {
	socket.Chunk
	Arrived time.Time
	End     error
}

// Line is a queue with one producer, and a consumer that exists only while there is work. The zero value is empty.
type Line struct {
	busy atomic.Bool

	mu    sync.Mutex
	items []Item
	size  int
	freed chan struct{}
}

// Busy reports whether a consumer is at work. If not, all that was pushed has been dealt with.
func (l *Line) Busy() bool { return l.busy.Load() }

// Push adds an item, and reports whether the producer must now start a consumer on Drain.
func (l *Line) Push(item Item) (start bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.freed == nil {
		l.freed = make(chan struct{}, 1)
	}
	l.items = append(l.items, item)
	l.grow(item.Footprint())
	return !l.busy.Swap(true)
}

func (l *Line) grow(bytes int) {
	l.size += bytes
	processSize.Add(int64(bytes))
}

// AwaitRoom reports whether the line has room, waiting up to timeout for it. Patience is how long items are meant to stay.
func (l *Line) AwaitRoom(ctx context.Context, patience, timeout time.Duration) bool {
	var expired <-chan time.Time
	for !l.hasRoom(patience) {
		if expired == nil {
			expired = time.After(timeout)
		}
		select {
		case <-l.freed:
		case <-expired:
			return false
		case <-ctx.Done():
			return false
		}
	}
	return true
}

func (l *Line) hasRoom(patience time.Duration) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.size < baseLimit ||
		patience > 0 && l.size < lineLimit && processSize.Load() < processLimit && time.Since(l.items[0].Arrived) < patience+overdue
}

// Drain yields items until the line is empty, and releases each afterwards. The consumer must take them all.
func (l *Line) Drain(yield func(Item) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.items) > 0 {
		item := l.items[0]
		l.mu.Unlock()
		yield(item)
		item.Release()
		l.mu.Lock()
		l.items[0] = Item{}
		l.items = l.items[1:]
		l.grow(-item.Footprint())
		select {
		case l.freed <- struct{}{}:
		default:
		}
	}
	l.items = nil
	l.busy.Store(false)
}
