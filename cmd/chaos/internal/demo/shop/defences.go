package shop

import (
	"slices"
	"time"

	"github.com/chaos/chaos/resilience"
)

// The defences that a shop can be given. With none it waits for ever and passes errors on.
const (
	Timeout  = "timeout"
	Fallback = "fallback"
	Breaker  = "breaker"
	Bulkhead = "bulkhead"
	Failover = "failover"
	// Retry tries four times, at once and whatever the load. Budget tames it.
	Retry  = "retry"
	Budget = "budget"
	// Key sends an idempotency key with each charge.
	Key = "key"
)

// Config says which defences a shop has, and where its dependencies are.
type Config struct {
	Defences                         []string
	Payments, Standby, Recs, Reports string
	// Alerts, if set, is the webhook that hears when the breaker of payments opens and closes.
	Alerts string
	// Watched slows the breakers down, so that a person can see each of their states.
	Watched bool
}

func (c Config) has(defence string) bool { return slices.Contains(c.Defences, defence) }

func (c Config) policy(name string) resilience.Config {
	p := resilience.Config{Name: name, Timeout: resilience.NoTimeout}
	if c.has(Timeout) {
		p.Timeout = 500 * time.Millisecond
	}
	if c.has(Breaker) {
		p.Breaker = &resilience.BreakerConfig{ConsecutiveFailures: 5, Cooldown: 1500 * time.Millisecond}
		if c.Watched {
			// At 20 visits a second, these probes keep it half-open for 2 s.
			p.Breaker.Cooldown, p.Breaker.Probes = 3*time.Second, 40
		}
	}
	if c.has(Retry) {
		p.Retry = &resilience.RetryConfig{MaxAttempts: 4}
		if !c.has(Budget) {
			p.Retry.MaxDelay, p.Retry.Budget.Ratio = time.Millisecond, float64(p.Retry.MaxAttempts)
		}
	}
	return p
}

func (c Config) paymentsPolicy() resilience.Config {
	p := c.policy("payments")
	if c.has(Failover) {
		p.Failover = &resilience.FailoverConfig{Endpoints: []string{c.Payments, c.Standby}}
	}
	if c.Alerts != "" {
		p.OnEvent = func(e resilience.Event) { alert(c.Alerts, e) }
	}
	return p
}

func (c Config) reportsPolicy() resilience.Config {
	p := c.policy("reports")
	if c.has(Bulkhead) {
		p.Bulkhead = &resilience.BulkheadConfig{MaxConcurrent: 4}
	}
	return p
}
