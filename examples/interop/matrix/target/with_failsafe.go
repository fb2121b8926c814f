package main

import (
	"net/http"

	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/bulkhead"
	"github.com/failsafe-go/failsafe-go/circuitbreaker"
	"github.com/failsafe-go/failsafe-go/failsafehttp"
	"github.com/failsafe-go/failsafe-go/timeout"
)

func withFailsafe(s settings, watcher *monitor, next http.RoundTripper) http.RoundTripper {
	retry := failsafehttp.NewRetryPolicyBuilder().
		WithMaxAttempts(s.attempts).
		AbortOnErrors(circuitbreaker.ErrOpen, bulkhead.ErrFull).
		ReturnLastFailure()
	if s.backoff > 0 {
		retry = retry.WithBackoff(s.backoff, s.maxBackoff)
	}
	if s.jitter {
		retry = retry.WithJitterFactor(jitterFactor)
	}

	policies := []failsafe.Policy[*http.Response]{retry.Build()}
	if s.limit > 0 {
		policies = append(policies, bulkhead.New[*http.Response](uint(s.limit)))
	}
	if s.threshold > 0 {
		policies = append(policies, circuitbreaker.NewBuilder[*http.Response]().
			HandleIf(s.failed).
			WithFailureThreshold(uint(s.threshold)).
			WithDelay(s.cooldown).
			WithSuccessThreshold(uint(s.probes)).
			OnStateChanged(func(event circuitbreaker.StateChangedEvent) { watcher.moved(event.NewState.String()) }).
			Build())
	}
	if s.timeout > 0 {
		policies = append(policies, timeout.New[*http.Response](s.timeout))
	}
	return failsafehttp.NewRoundTripper(next, policies...)
}
