package main

import (
	"time"

	"github.com/chaos/chaos/resilience"
)

// Cooldowns are far shorter here than in production, so that the scenarios run in seconds.
var breaker = &resilience.BreakerConfig{ConsecutiveFailures: 5, Cooldown: 2 * time.Second}

// The catalog is only read, so it can be retried and hedged, on a replica if there is one.
func catalogPolicy(primary, replica string) resilience.Config {
	endpoints := []string{primary}
	if replica != "" {
		endpoints = append(endpoints, replica)
	}
	return resilience.Config{
		Name:    "catalog",
		Timeout: 2 * time.Second,
		Retry:   &resilience.RetryConfig{MaxAttempts: 2, BaseDelay: 20 * time.Millisecond},
		Hedge:   &resilience.HedgeConfig{Delay: 200 * time.Millisecond, Budget: resilience.Budget{Ratio: 0.5}},
		Breaker: breaker,
		Failover: &resilience.FailoverConfig{
			Endpoints: endpoints,
			EjectFor:  2 * time.Second,
			Health:    &resilience.HealthConfig{Check: resilience.HTTPCheck(nil, "/healthz")},
		},
	}
}

// Recommendations are not worth waiting for, or retrying.
var recsPolicy = resilience.Config{Name: "recs", Timeout: 500 * time.Millisecond, Breaker: breaker}

// A charge carries an idempotency key, which makes it safe to retry.
var paymentsPolicy = resilience.Config{
	Name:         "payments",
	Timeout:      700 * time.Millisecond,
	TotalTimeout: 2 * time.Second,
	Retry:        &resilience.RetryConfig{MaxAttempts: 3, BaseDelay: 50 * time.Millisecond},
	Breaker:      breaker,
	Bulkhead:     &resilience.BulkheadConfig{MaxConcurrent: 24},
}

// The outbox does the retrying for payouts.
var bankPolicy = resilience.Config{Name: "bank", Timeout: time.Second, Breaker: breaker}

// Reports are slow by nature, so a short timeout cannot contain them. The bulkhead does: with that
// of payments it adds up to less than databaseConnections.
var reportingPolicy = resilience.Config{
	Name:     "reporting",
	Timeout:  30 * time.Second,
	Bulkhead: &resilience.BulkheadConfig{MaxConcurrent: 4, MaxQueue: 4, MaxWait: 250 * time.Millisecond},
}

// unprotected waits for ever and takes any error as the final answer, so that no fallback runs.
func unprotected(name string) resilience.Config {
	return resilience.Config{
		Name:     name,
		Timeout:  resilience.NoTimeout,
		Classify: func(error) resilience.Outcome { return resilience.Success },
	}
}
