package resilience

import (
	"cmp"
	"errors"
	"time"
)

// BreakerConfig sets up a circuit breaker. ConsecutiveFailures, FailureRate and SlowCall are its
// three rules, and any that is set can open it. With none set, it opens on 5 failures in a row or
// on a failure rate of 50%.
type BreakerConfig struct {
	// ConsecutiveFailures opens the breaker on this many failures in a row.
	ConsecutiveFailures int
	// FailureRate opens it when this share (0 to 1) of the calls in Window failed.
	FailureRate float64
	// SlowCall opens it when SlowRate of the calls in Window took at least this long.
	SlowCall time.Duration
	// SlowRate is a share from 0 to 1. Zero means 0.5.
	SlowRate float64
	// Window is how far back the two rates look. Zero means 10s.
	Window time.Duration
	// MinCalls is how many calls Window must hold before a rate applies. Zero means 20.
	MinCalls int

	// Cooldown is how long the breaker stays open before it tries again. Zero means 30s.
	Cooldown time.Duration
	// Probes is how many trial calls pass while half-open. If all succeed the breaker closes;
	// one that fails or is slow opens it again. Zero means 1.
	Probes int
	// ProbeTimeout is when a probe that has not ended gives its place to another. Zero means 1m.
	ProbeTimeout time.Duration

	// OnStateChange is told of each change, in order and with no lock held, so it may use the breaker.
	OnStateChange func(from, to State)
}

// Validate reports the settings that [NewBreaker] would panic on.
func (c BreakerConfig) Validate() error {
	return errors.Join(
		notNegative("Breaker.ConsecutiveFailures", c.ConsecutiveFailures),
		fraction("Breaker.FailureRate", c.FailureRate),
		notNegative("Breaker.SlowCall", c.SlowCall),
		fraction("Breaker.SlowRate", c.SlowRate),
		require(c.SlowRate == 0 || c.SlowCall != 0, "Breaker.SlowRate needs SlowCall, to say what is slow"),
		notNegative("Breaker.Window", c.Window),
		notNegative("Breaker.MinCalls", c.MinCalls),
		notNegative("Breaker.Cooldown", c.Cooldown),
		notNegative("Breaker.Probes", c.Probes),
		notNegative("Breaker.ProbeTimeout", c.ProbeTimeout),
	)
}

func (c BreakerConfig) withDefaults() BreakerConfig {
	if c.ConsecutiveFailures == 0 && c.FailureRate == 0 && c.SlowCall == 0 {
		c.ConsecutiveFailures, c.FailureRate = 5, 0.5
	}
	c.SlowRate = cmp.Or(c.SlowRate, 0.5)
	c.Window = cmp.Or(c.Window, 10*time.Second)
	c.MinCalls = cmp.Or(c.MinCalls, 20)
	c.Cooldown = cmp.Or(c.Cooldown, 30*time.Second)
	c.Probes = cmp.Or(c.Probes, 1)
	c.ProbeTimeout = cmp.Or(c.ProbeTimeout, time.Minute)
	return c
}

func (c *BreakerConfig) rateExceeded(t totals) bool {
	if t.calls < float64(c.MinCalls) {
		return false
	}
	return c.FailureRate > 0 && t.flagged/t.calls >= c.FailureRate || t.slow/t.calls >= c.SlowRate
}
