package main

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"github.com/chaos/chaos/resilience"
)

func withResilience(s settings, watcher *monitor, next http.RoundTripper) http.RoundTripper {
	config := resilience.Config{
		Name:    "dependency",
		Timeout: cmp.Or(s.timeout, resilience.NoTimeout),
		OnEvent: func(event resilience.Event) {
			watcher.metrics.Observe(event)
			if event.Kind == resilience.EventStateChange {
				watcher.moved(event.To.String())
			}
		},
	}
	if s.attempts > 1 {
		config.Retry = &resilience.RetryConfig{
			MaxAttempts: s.attempts,
			BaseDelay:   cmp.Or(s.backoff, time.Nanosecond),
			MaxDelay:    s.maxBackoff,
			Budget:      resilience.Budget{Ratio: float64(s.attempts)},
		}
		if !s.jitter {
			config.Retry.Jitter = resilience.NoJitter
		}
	}
	if s.threshold > 0 {
		config.Breaker = &resilience.BreakerConfig{ConsecutiveFailures: s.threshold, Cooldown: s.cooldown, Probes: s.probes}
	}
	if s.limit > 0 {
		config.Bulkhead = &resilience.BulkheadConfig{MaxConcurrent: s.limit}
	}
	if s.standby != "" {
		config.Failover = &resilience.FailoverConfig{Endpoints: []string{s.dependency, s.standby}}
	}
	if s.bug == count404 {
		config.Classify = classify404AsFailure
	}
	policy := resilience.New(config)
	watcher.metrics.Track(policy)
	return policy.Transport(next)
}

func classify404AsFailure(err error) resilience.Outcome {
	if status, ok := errors.AsType[*resilience.StatusError](err); ok && status.Code == http.StatusNotFound {
		return resilience.Failure
	}
	return resilience.Classify(err)
}
