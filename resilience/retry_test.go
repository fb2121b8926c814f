package resilience_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chaos/chaos/resilience"
)

func withRetry(cfg resilience.RetryConfig) *resilience.Policy {
	return resilience.New(resilience.Config{Retry: &cfg})
}

func TestRetriesBackOffExponentiallyUpToTheCap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := withRetry(resilience.RetryConfig{MaxAttempts: 5, BaseDelay: time.Second, MaxDelay: 5 * time.Second, Jitter: resilience.NoJitter})
		start := time.Now()
		var times []time.Duration
		err := do(t.Context(), p, func(context.Context) (string, error) {
			times = append(times, time.Since(start))
			return "", errUnavailable
		})
		is(t, err, resilience.ErrRetriesExhausted, errUnavailable)
		equal(t, "attempts at", fmt.Sprint(times), "[0s 1s 3s 7s 12s]")
		equal(t, "gave up at", time.Since(start), 12*time.Second)
	})
}

func TestOnlyTransientErrorsOfRepeatableCallsAreRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for code, want := range map[int]int{400: 1, 404: 1, 429: 3, 500: 1, 502: 3, 503: 3, 504: 3} {
			calls := 0
			_ = do(t.Context(), withRetry(resilience.RetryConfig{}), counted(&calls, failWith(&resilience.StatusError{Code: code})))
			equal(t, fmt.Sprint("attempts for ", code), calls, want)
		}
		calls := 0
		_, err := resilience.Do(t.Context(), withRetry(resilience.RetryConfig{}), counted(&calls, failWith(errUnavailable)))
		is(t, err, errUnavailable)
		equal(t, "attempts without Idempotent", calls, 1)
	})
}

func TestRetryAfterIsHonouredOrTheCallGivesUpAtOnce(t *testing.T) {
	const never = -1
	// The clock in a synctest bubble starts at midnight on 1 January 2000.
	for _, c := range []struct {
		retryAfter, date string
		deadline, want   time.Duration
	}{
		{"7", "", time.Hour, 7 * time.Second},
		{"Sat, 01 Jan 2000 00:00:07 GMT", "", time.Hour, 7 * time.Second},
		{"Saturday, 01-Jan-00 00:00:07 GMT", "", time.Hour, 7 * time.Second},
		{"Sat, 01 Jan 2000 03:00:07 GMT", "Sat, 01 Jan 2000 03:00:00 GMT", time.Hour, 7 * time.Second},
		{"7", "", 7*time.Second + time.Millisecond, 7 * time.Second},
		{"Fri, 31 Dec 1999 00:00:00 GMT", "", time.Hour, 0},
		{"soon", "", time.Hour, 0},
		{"-5", "", time.Hour, 0},
		{"7", "", 5 * time.Second, never},
		{"31", "", time.Hour, never},
		{"99999999999999999999999", "", time.Hour, never},
	} {
		synctest.Test(t, func(t *testing.T) {
			busy := resilience.CheckResponse(&http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {c.retryAfter}, "Date": {c.date}}})
			start, calls := time.Now(), 0
			err := do(within(t, c.deadline), withRetry(resilience.RetryConfig{MaxAttempts: 2}), counted(&calls, failWith(busy)))
			is(t, err, busy)
			waited := time.Since(start).Truncate(time.Second)
			if calls == 1 && time.Since(start) == 0 {
				waited = never
			}
			equal(t, "wait for "+c.retryAfter, waited, c.want)
			equal(t, "retried", calls == 2, c.want != never)
		})
	}
}

func TestALongOutageKeepsRetriesWithinTheBudget(t *testing.T) {
	for _, callers := range []int{1, 100} {
		synctest.Test(t, func(t *testing.T) {
			p := withRetry(resilience.RetryConfig{MaxAttempts: 10, MaxDelay: 200 * time.Millisecond})
			var calls, attempts, refused atomic.Int64
			var load sync.WaitGroup
			for range callers {
				load.Go(func() {
					for end := time.Now().Add(time.Minute); time.Now().Before(end); time.Sleep(300 * time.Millisecond) {
						calls.Add(1)
						err := do(t.Context(), p, func(context.Context) (string, error) {
							attempts.Add(1)
							return "", errUnavailable
						})
						if errors.Is(err, resilience.ErrRetryBudget) {
							refused.Add(1)
						}
					}
				})
			}
			load.Wait()
			// A minute touches at most seven windows, each with 10 free retries.
			retries, earned := attempts.Load()-calls.Load(), calls.Load()/5
			if retries > earned+7*10 || retries < earned*9/10 || refused.Load() == 0 {
				t.Errorf("%d callers: %d retries for %d calls, %d refused", callers, retries, calls.Load(), refused.Load())
			}
		})
	}
}

func TestNestedPoliciesDoNotMultiplyAttempts(t *testing.T) {
	for exclusive, want := range map[bool]int{false: 3, true: 2} {
		synctest.Test(t, func(t *testing.T) {
			outer, inner := withRetry(resilience.RetryConfig{MaxAttempts: 2, Exclusive: exclusive}), withRetry(resilience.RetryConfig{})
			calls := 0
			is(t, do(t.Context(), outer, func(ctx context.Context) (string, error) {
				return "", do(ctx, inner, counted(&calls, failWith(errUnavailable)))
			}), errUnavailable)
			equal(t, "attempts", calls, want)
		})
	}
}

func TestCancellingEndsTheBackoff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := withRetry(resilience.RetryConfig{BaseDelay: time.Hour, Jitter: resilience.NoJitter})
		start, calls := time.Now(), 0
		is(t, do(cancelledAfter(t, time.Second), p, counted(&calls, failWith(errUnavailable))), context.Canceled, errUnavailable)
		equal(t, "attempts", calls, 1)
		equal(t, "time", time.Since(start), time.Second)
	})
}

func TestRetriesStopWhenTheBreakerOpens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := resilience.New(resilience.Config{Retry: &resilience.RetryConfig{MaxAttempts: 9}, Breaker: &resilience.BreakerConfig{ConsecutiveFailures: 2}})
		calls := 0
		is(t, do(t.Context(), p, counted(&calls, failWith(errUnavailable))), resilience.ErrBreakerOpen, errUnavailable)
		equal(t, "attempts", calls, 2)
	})
}

func TestNoSlotIsHeldDuringBackoff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := resilience.New(resilience.Config{
			Retry:    &resilience.RetryConfig{Jitter: resilience.NoJitter},
			Bulkhead: &resilience.BulkheadConfig{MaxConcurrent: 1},
		})
		retrying := begin(t.Context(), p, failWith(errUnavailable))
		is(t, do(t.Context(), p, succeed), nil)
		is(t, <-retrying, resilience.ErrRetriesExhausted)
	})
}
