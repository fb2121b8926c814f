package resilience

import (
	"math"
	"math/rand/v2"
	"time"
)

// Jitter is how the pause before a retry is randomised, so that clients do not retry in step.
// Below, d is the exponential delay: BaseDelay, doubled for each retry, up to MaxDelay.
type Jitter uint8

const (
	// FullJitter pauses from 0 to d. It is the default.
	FullJitter Jitter = iota
	// EqualJitter pauses from d/2 to d.
	EqualJitter
	// DecorrelatedJitter pauses from BaseDelay to three times the last pause, up to MaxDelay.
	DecorrelatedJitter
	// NoJitter pauses for exactly d.
	NoJitter
)

// backoff returns the pause after the given number of attempts. It works in floating point,
// where doubling cannot wrap around.
func (c *RetryConfig) backoff(attempts int, last time.Duration) time.Duration {
	base, limit := float64(c.BaseDelay), float64(c.MaxDelay)
	pause := min(math.Ldexp(base, attempts-1), limit)
	switch c.Jitter {
	case FullJitter:
		pause = between(0, pause)
	case EqualJitter:
		pause = between(pause/2, pause)
	case DecorrelatedJitter:
		pause = between(base, min(3*max(float64(last), base), limit))
	}
	if pause >= limit {
		return c.MaxDelay
	}
	return time.Duration(pause)
}

func between(low, high float64) float64 { return low + rand.Float64()*(high-low) }
