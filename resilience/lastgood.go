package resilience

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"
)

// LastGoodConfig bounds a [LastGood].
type LastGoodConfig struct {
	// MaxEntries is how many keys are kept; the least recently used goes first. Zero means 1024.
	MaxEntries int
	// MaxAge is the oldest that a value may be and still be served. Zero means 1h.
	MaxAge time.Duration
}

// Validate reports the settings that [NewLastGood] would panic on.
func (c LastGoodConfig) Validate() error {
	return errors.Join(notNegative("LastGood.MaxEntries", c.MaxEntries), notNegative("LastGood.MaxAge", c.MaxAge))
}

// A LastGood remembers the latest answer for each key, to serve when the dependency fails. It is
// safe for concurrent use. Values are shared and not copied, so callers must not change them.
type LastGood[K comparable, V any] struct {
	maxAge  time.Duration
	mu      sync.Mutex
	answers *lru[K, answer[V]]
}

type answer[V any] struct {
	value V
	at    time.Time
}

// NewLastGood returns an empty cache. It panics if cfg is not valid.
func NewLastGood[K comparable, V any](cfg LastGoodConfig) *LastGood[K, V] {
	mustBeValid(cfg.Validate())
	return &LastGood[K, V]{maxAge: cmp.Or(cfg.MaxAge, time.Hour), answers: newLRU[K, answer[V]](cmp.Or(cfg.MaxEntries, 1024))}
}

// Do is [DoWithFallback] with the key's last good value, marked stale, as the fallback. Without
// such a value it returns the call's error. An error that is a proper answer, such as a 404, makes
// it forget the key.
func (c *LastGood[K, V]) Do(ctx context.Context, p *Policy, key K, fn func(context.Context) (V, error), opts ...CallOption) (Result[V], error) {
	res := newCall(p, fn, opts).run(ctx)
	if res.outcome == Success {
		c.update(key, res.value, res.err)
	}
	if !res.wantsFallback(ctx) {
		return Result[V]{Value: res.value}, res.err
	}
	last, found := c.lookUp(key)
	age := time.Since(last.at)
	if !found || age > c.maxAge {
		return Result[V]{Cause: res.err}, res.err
	}
	p.emit(Event{Kind: EventFallback, Err: res.err})
	return Result[V]{Value: last.value, Cause: res.err, Stale: true, Age: age}, nil
}

func (c *LastGood[K, V]) update(key K, value V, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		c.answers.remove(key)
		return
	}
	c.answers.put(key, answer[V]{value, time.Now()})
}

func (c *LastGood[K, V]) lookUp(key K) (answer[V], bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.answers.get(key)
}
