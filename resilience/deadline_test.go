package resilience_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chaos/chaos/resilience"
)

// pipeListener joins a real HTTP client and server in memory, where synctest's clock rules them.
type pipeListener chan net.Conn

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, ok := <-l; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l pipeListener) Close() error { close(l); return nil }
func (pipeListener) Addr() net.Addr { return &net.UnixAddr{Name: "pipe"} }

const pipeURL = "http://127.0.0.1/"

func pipeClient(t *testing.T, p *resilience.Policy, handler http.HandlerFunc) *http.Client {
	listener, server := make(pipeListener), &http.Server{Handler: handler}
	go server.Serve(listener) //nolint:errcheck // it ends with Close
	synctest.Wait()
	t.Cleanup(func() { _ = server.Close() })
	return &http.Client{Transport: p.Transport(&http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		listener <- far
		return near, nil
	}})}
}

func get(ctx context.Context, client *http.Client) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, pipeURL, nil)
	if err != nil {
		return nil, err
	}
	return client.Do(req)
}

func stallAfterHeaders(w http.ResponseWriter, r *http.Request) {
	w.(http.Flusher).Flush()
	<-r.Context().Done()
}

func strict() *resilience.Policy {
	return resilience.New(resilience.Config{
		Timeout:  time.Second,
		Breaker:  &resilience.BreakerConfig{ConsecutiveFailures: 1},
		Bulkhead: &resilience.BulkheadConfig{},
	})
}

func TestALateBodyIsStillUnderTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, start := strict(), time.Now()
		resp, err := get(t.Context(), pipeClient(t, p, stallAfterHeaders))
		is(t, err, nil)
		defer resp.Body.Close()
		_, err = io.ReadAll(resp.Body)
		is(t, err, resilience.ErrTimeout)
		equal(t, "time", time.Since(start), time.Second)
		stateIs(t, p, resilience.Open)
	})
}

func TestAForgottenBodyLosesItsSlotAndIsNoFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := strict()
		_, err := get(t.Context(), pipeClient(t, p, stallAfterHeaders))
		is(t, err, nil)
		equal(t, "slots taken", p.Status().InFlight, 1)
		time.Sleep(2 * time.Second)
		equal(t, "slots taken", p.Status().InFlight, 0)
		stateIs(t, p, resilience.Closed)
	})
}

func TestADeadlineThatRunsOutJustBeforeSendingFailsLocally(t *testing.T) {
	for _, left := range []time.Duration{-time.Second, 0, 999 * time.Microsecond} {
		synctest.Test(t, func(t *testing.T) {
			p := strict()
			_, err := get(within(t, left), pipeClient(t, p, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("sent %v", r.Header) }))
			is(t, err, context.DeadlineExceeded)
			stateIs(t, p, resilience.Closed)
		})
	}
}

func TestTheRemainingTimeAndTheRetryBanTravelDownAChain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen []string
		last := pipeClient(t, withRetry(resilience.RetryConfig{}), func(w http.ResponseWriter, r *http.Request) {
			seen = append(seen, r.Header.Get(resilience.TimeoutHeader))
			w.WriteHeader(http.StatusServiceUnavailable)
		})
		middle := resilience.Propagate(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(300 * time.Millisecond)
			http.Error(w, text(get(r.Context(), last)), http.StatusBadGateway)
		}))
		edge := withRetry(resilience.RetryConfig{MaxAttempts: 2, Jitter: resilience.NoJitter, Exclusive: true})
		equal(t, "answer", text(get(within(t, 2*time.Second), pipeClient(t, edge, middle.ServeHTTP))), "502 503")
		equal(t, "milliseconds left at the last hop", fmt.Sprint(seen), "[1700 1300]")
	})
}

func withTimeoutHeader(value string) *http.Request {
	r := httptest.NewRequest(http.MethodGet, "/", nil)
	r.Header.Set(resilience.TimeoutHeader, value)
	return r
}

func TestPropagateReadsAnyHeaderSafely(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		handler := resilience.Propagate(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			deadline, _ := r.Context().Deadline()
			fmt.Fprint(w, time.Until(deadline))
		}))
		const expired = "504 the caller's deadline passed"
		for value, want := range map[string]string{
			"250": "200 250ms", "": "200 1m0s", "soon": "200 1m0s", "999999999999999999999": "200 1m0s", "0": expired, "-3": expired,
		} {
			page := httptest.NewRecorder()
			handler.ServeHTTP(page, withTimeoutHeader(value).WithContext(within(t, time.Minute)))
			equal(t, "header "+value, text(page.Result(), nil), want)
		}
	})
}

func TestAClientsTinyTimeoutCannotOpenTheBreaker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := strict()
		resilience.Propagate(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			is(t, do(r.Context(), p, hang), context.DeadlineExceeded)
		})).ServeHTTP(httptest.NewRecorder(), withTimeoutHeader("2"))
		stateIs(t, p, resilience.Closed)
	})
}

// The server downstream runs out of the same time, and may say so before our own timer fires.
func TestAClientsTinyTimeoutCannotOpenTheBreakerByWayOfA504(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := strict()
		client := pipeClient(t, p, resilience.Propagate(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			<-r.Context().Done()
			w.WriteHeader(http.StatusGatewayTimeout)
		})).ServeHTTP)
		resilience.Propagate(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			time.Sleep(100 * time.Microsecond)
			equal(t, "answer", text(get(r.Context(), client)), "504 ")
		})).ServeHTTP(httptest.NewRecorder(), withTimeoutHeader("3"))
		stateIs(t, p, resilience.Closed)
	})
}

func TestARequestInsideDoIsPartOfThatAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := resilience.New(resilience.Config{
			Retry:    &resilience.RetryConfig{},
			Breaker:  &resilience.BreakerConfig{ConsecutiveFailures: 4},
			Bulkhead: &resilience.BulkheadConfig{MaxConcurrent: 1},
			Failover: &resilience.FailoverConfig{Endpoints: []string{"http://127.0.0.1:1", "http://127.0.0.1:2"}},
		})
		var seen []string
		client := pipeClient(t, p, func(w http.ResponseWriter, r *http.Request) {
			seen = append(seen, r.Host+"/"+r.Header.Get(resilience.TimeoutHeader))
			w.WriteHeader(http.StatusServiceUnavailable)
		})
		var detached context.Context
		is(t, do(t.Context(), p, func(ctx context.Context) (string, error) {
			detached = context.WithoutCancel(ctx)
			resp, err := get(ctx, client)
			is(t, err, nil)
			return text(resp, nil), resilience.CheckResponse(resp)
		}), resilience.ErrRetriesExhausted)
		equal(t, "requests", fmt.Sprint(seen), "[127.0.0.1:1/10000 127.0.0.1:2/10000 127.0.0.1:1/10000]")
		stateIs(t, p, resilience.Closed)

		equal(t, "a request that outlives the attempt", text(get(detached, client)), "503 ")
		stateIs(t, p, resilience.Open)
	})
}
