package resilience

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// countingTransport answers with one status, and counts the bodies that are not yet closed.
type countingTransport struct {
	status int
	open   atomic.Int64
}

func (c *countingTransport) RoundTrip(*http.Request) (*http.Response, error) {
	time.Sleep(15 * time.Millisecond)
	c.open.Add(1)
	return &http.Response{StatusCode: c.status, Body: &countedBody{Reader: strings.NewReader("busy"), open: &c.open}}, nil
}

type countedBody struct {
	io.Reader
	open   *atomic.Int64
	closed atomic.Bool
}

func (b *countedBody) Close() error {
	if !b.closed.Swap(true) {
		b.open.Add(-1)
	}
	return nil
}

func TestAPanicInAHookKeepsNoSlotAndNoBody(t *testing.T) {
	for _, c := range []struct {
		kind   EventKind
		nth    int64
		config Config
	}{
		{EventAttempt, 1, Config{}},
		{EventAttempt, 2, Config{Retry: &RetryConfig{}}},
		{EventRetry, 1, Config{Retry: &RetryConfig{}}},
		{EventRetry, 2, Config{Retry: &RetryConfig{}}},
		{EventGaveUp, 1, Config{Retry: &RetryConfig{}}},
		{EventStateChange, 1, Config{Breaker: &BreakerConfig{ConsecutiveFailures: 1}}},
		{EventEjected, 1, Config{Failover: &FailoverConfig{Endpoints: []string{"http://a.test"}, EjectAfter: 1}}},
		{EventHedge, 2, Config{Hedge: &HedgeConfig{Delay: 10 * time.Millisecond, MaxHedges: 2}}},
	} {
		t.Run(fmt.Sprint(c.kind, c.nth), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var seen atomic.Int64
				c.config.Timeout, c.config.Bulkhead = NoTimeout, &BulkheadConfig{}
				c.config.OnEvent = func(e Event) {
					if e.Kind == c.kind && seen.Add(1) == c.nth {
						panic("hook")
					}
				}
				policy, base := New(c.config), &countingTransport{status: http.StatusServiceUnavailable}
				func() {
					defer func() {
						if recover() == nil {
							t.Error("the panic did not reach the caller")
						}
					}()
					request, _ := http.NewRequest(http.MethodGet, "http://a.test", nil)
					if response, err := policy.Transport(base).RoundTrip(request); err == nil {
						response.Body.Close()
					}
				}()
				time.Sleep(time.Second)
				if slots, bodies := len(policy.bulkhead.slots), base.open.Load(); slots != 0 || bodies != 0 {
					t.Errorf("%d slots are held and %d bodies open", slots, bodies)
				}
			})
		})
	}
}
