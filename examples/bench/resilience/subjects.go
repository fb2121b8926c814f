package main

import (
	"context"
	"time"

	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/bulkhead"
	"github.com/failsafe-go/failsafe-go/circuitbreaker"
	"github.com/failsafe-go/failsafe-go/fallback"
	"github.com/failsafe-go/failsafe-go/retrypolicy"
	"github.com/failsafe-go/failsafe-go/timeout"
	"github.com/sony/gobreaker/v2"

	"github.com/chaos/chaos/resilience"
)

// The settings that both sides get.
const (
	answer        = 42
	window        = 10 * time.Second
	failureRate   = 0.5
	minCalls      = 20
	attempts      = 3
	maxConcurrent = 64
	timeLimit     = 10 * time.Second
)

type operation func() (int, error)

type comparison struct {
	subject, peer string
	ours, theirs  func() operation
}

var comparisons = []comparison{
	{"Time-window breaker", "gobreaker", ourBreaker, sonyBreaker},
	{"Five policies", "failsafe-go", ourPolicies, failsafePolicies},
	{"A deadline context alone", "failsafe-go's five", deadlineAlone, failsafePolicies},
}

var breakerConfig = resilience.BreakerConfig{FailureRate: failureRate, MinCalls: minCalls, Window: window}

func ourBreaker() operation {
	breaker := resilience.NewBreaker(breakerConfig)
	return func() (got int, err error) {
		err = breaker.Do(func() error {
			got = answer
			return nil
		})
		return got, err
	}
}

func sonyBreaker() operation {
	breaker := gobreaker.NewCircuitBreaker[int](gobreaker.Settings{
		Interval:     window,
		BucketPeriod: window / 10,
		ReadyToTrip: func(c gobreaker.Counts) bool {
			return c.Requests >= minCalls && float64(c.TotalFailures) >= failureRate*float64(c.Requests)
		},
	})
	return func() (int, error) {
		return breaker.Execute(func() (int, error) { return answer, nil })
	}
}

func ourPolicies() operation {
	policy := resilience.New(resilience.Config{
		Timeout:  timeLimit,
		Retry:    &resilience.RetryConfig{MaxAttempts: attempts},
		Breaker:  &breakerConfig,
		Bulkhead: &resilience.BulkheadConfig{MaxConcurrent: maxConcurrent},
	})
	substitute := resilience.Value(0)
	return func() (int, error) {
		result, err := resilience.DoWithFallback(context.Background(), policy,
			func(context.Context) (int, error) { return answer, nil }, substitute, resilience.Idempotent())
		return result.Value, err
	}
}

// deadlineAlone is the least that five policies can cost while the timeout is the standard library's deadline.
func deadlineAlone() operation {
	return func() (int, error) {
		ctx, cancel := context.WithTimeout(context.Background(), timeLimit)
		defer cancel()
		return answer, ctx.Err()
	}
}

func failsafePolicies() operation {
	executor := failsafe.With(
		fallback.NewWithResult(0),
		retrypolicy.NewBuilder[int]().WithMaxAttempts(attempts).Build(),
		circuitbreaker.NewBuilder[int]().WithFailureRateThreshold(failureRate, minCalls, window).Build(),
		bulkhead.New[int](maxConcurrent),
		timeout.New[int](timeLimit),
	)
	return func() (int, error) {
		return executor.Get(func() (int, error) { return answer, nil })
	}
}
