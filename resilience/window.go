package resilience

import (
	"sync"
	"sync/atomic"
	"time"
)

// windowBuckets lets a count be off by a tenth of the window at most, and keeps summing it cheap.
const windowBuckets = 10

// A window counts calls over the recent past. They expire a tenth of its length at a time.
// Times are offsets from an origin that the owner picks.
type window struct {
	width   time.Duration
	current atomic.Pointer[bucket]
	mu      sync.Mutex
	buckets [windowBuckets]bucket
}

type bucket struct {
	end   atomic.Int64
	calls atomic.Int64
	// flagged counts failures for a breaker, and extra attempts for a budget.
	flagged atomic.Int64
	slow    atomic.Int64
}

type totals struct{ calls, flagged, slow float64 }

func newWindow(length time.Duration) *window {
	w := &window{width: max(length/windowBuckets, 1)}
	w.current.Store(&w.buckets[0])
	return w
}

// at returns the bucket to count in. It takes no lock until that bucket's time is up.
func (w *window) at(now time.Duration) *bucket {
	if b := w.current.Load(); int64(now) < b.end.Load() {
		return b
	}
	return w.advance(now)
}

func (w *window) advance(now time.Duration) *bucket {
	w.mu.Lock()
	defer w.mu.Unlock()
	if b := w.current.Load(); int64(now) < b.end.Load() {
		return b
	}
	tick := now / w.width
	b := &w.buckets[tick%windowBuckets]
	b.calls.Store(0)
	b.flagged.Store(0)
	b.slow.Store(0)
	b.end.Store(int64((tick + 1) * w.width))
	w.current.Store(b)
	return b
}

func (w *window) sum(now time.Duration) totals {
	var t totals
	oldest := int64(now - (windowBuckets-1)*w.width)
	for i := range w.buckets {
		if b := &w.buckets[i]; b.end.Load() > oldest {
			t.flagged += float64(b.flagged.Load())
			t.slow += float64(b.slow.Load())
			t.calls += float64(b.calls.Load())
		}
	}
	return t
}
