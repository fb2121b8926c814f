package resilience_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/chaos/chaos/resilience"
)

func ExamplePolicy_Transport() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer server.Close()

	payments := resilience.New(resilience.Config{
		Name:     "payments",
		Timeout:  5 * time.Second,
		Retry:    &resilience.RetryConfig{BaseDelay: time.Millisecond},
		Breaker:  &resilience.BreakerConfig{ConsecutiveFailures: 5},
		Bulkhead: &resilience.BulkheadConfig{MaxConcurrent: 20},
	})
	client := &http.Client{Transport: payments.Transport(nil)}

	for range 3 {
		resp, err := client.Get(server.URL)
		if err != nil {
			fmt.Println("refused by the breaker:", errors.Is(err, resilience.ErrBreakerOpen))
			continue
		}
		fmt.Println(resp.Status)
		resp.Body.Close()
	}
	// Output:
	// 503 Service Unavailable
	// 503 Service Unavailable
	// refused by the breaker: true
}

func ExampleDo() {
	stock := resilience.New(resilience.Config{Name: "stock", Retry: &resilience.RetryConfig{BaseDelay: time.Millisecond}})

	attempts := 0
	count, err := resilience.Do(context.Background(), stock, func(context.Context) (int, error) {
		attempts++
		if attempts < 3 {
			return 0, io.ErrUnexpectedEOF
		}
		return 12, nil
	}, resilience.Idempotent())
	fmt.Println(count, err, "after", attempts, "attempts")
	// Output: 12 <nil> after 3 attempts
}

func ExampleDoWithFallback() {
	recs := resilience.New(resilience.Config{Name: "recs", Timeout: 10 * time.Millisecond})

	result, err := resilience.DoWithFallback(context.Background(), recs, func(ctx context.Context) ([]string, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}, resilience.Value([]string{"bestsellers"}))
	fmt.Println(result.Value, errors.Is(result.Cause, resilience.ErrTimeout), err)
	// Output: [bestsellers] true <nil>
}

func ExampleLastGood() {
	catalog := resilience.New(resilience.Config{Name: "catalog"})
	prices := resilience.NewLastGood[string, int](resilience.LastGoodConfig{MaxAge: time.Hour})

	for _, outage := range []error{nil, &resilience.StatusError{Code: 503}} {
		price, err := prices.Do(context.Background(), catalog, "kettle", func(context.Context) (int, error) { return 35, outage })
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(price.Value, "stale:", price.Stale, "cause:", price.Cause)
	}
	// Output:
	// 35 stale: false cause: <nil>
	// 35 stale: true cause: status 503 Service Unavailable
}

func ExampleBreaker() {
	breaker := resilience.NewBreaker(resilience.BreakerConfig{
		ConsecutiveFailures: 2,
		OnStateChange:       func(from, to resilience.State) { fmt.Println(from, "->", to) },
	})
	for range 3 {
		fmt.Println(breaker.Do(func() error { return errors.New("disk full") }))
	}
	// Output:
	// disk full
	// closed -> open
	// disk full
	// circuit breaker is open
}

func ExampleEndpoint() {
	replicas := resilience.New(resilience.Config{
		Retry:    &resilience.RetryConfig{BaseDelay: time.Millisecond},
		Failover: &resilience.FailoverConfig{Endpoints: []string{"primary", "standby"}},
	})
	fmt.Println(resilience.Do(context.Background(), replicas, func(ctx context.Context) (string, error) {
		if resilience.Endpoint(ctx) == "primary" {
			return "", resilience.Mark(errors.New("shutting down"), resilience.Transient)
		}
		return "rows from " + resilience.Endpoint(ctx), nil
	}, resilience.Idempotent()))
	// Output: rows from standby <nil>
}
