package traffic

import (
	"context"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios/runner/internal/record"
	"github.com/chaos/chaos/scenarios/runner/internal/redact"
)

type countedConn struct {
	conn
	open *int
}

func (countedConn) Reserve() error { return nil }
func (c countedConn) Close() error { *c.open--; return nil }

func TestPoolAfterABurst(t *testing.T) {
	for name, test := range map[string]struct {
		burst int
		gap   time.Duration
		open  int
	}{
		"a small pool shrinks":                {20, time.Millisecond / 10, 1},
		"a large pool shrinks at a low rate":  {500, 50 * time.Millisecond, 1},
		"a large pool is kept at a high rate": {500, time.Millisecond / 10, 500},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				recorder := record.New(redact.New(), nil)
				defer recorder.Stop()
				open := 0
				pool := &connPool{dial: func(context.Context) (conn, error) { open++; return countedConn{open: &open}, nil }}
				for range test.burst {
					c, _ := pool.dial(t.Context())
					pool.put(c)
				}
				for start := time.Now(); time.Since(start) < 3*time.Second; time.Sleep(test.gap) {
					c, _ := pool.get(t.Context(), stopwatch{recorder, &history.Request{Due: recorder.Now()}})
					pool.put(c)
				}
				if open != test.open {
					t.Errorf("%d connections are open, want %d", open, test.open)
				}
			})
		})
	}
}

func TestOnlyLateRequestsWaitForAConnection(t *testing.T) {
	const burst, ms = 200, time.Millisecond
	for name, test := range map[string]struct {
		lag, dialTime, holdTime time.Duration
		fewestDials, mostDials  int32
		longestWait             time.Duration
	}{
		"on time":                  {0, ms, ms, burst, burst, 0},
		"late, and answered":       {50 * ms, ms, ms, dialsIfBehind, burst / 3, 10 * ms},
		"late, and never answered": {50 * ms, ms, time.Minute, burst, burst, burst / dialsIfBehind * ms},
		"late, and dials hang":     {50 * ms, time.Minute, ms, burst, burst, burst / dialsIfBehind * slowDial},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				recorder := record.New(redact.New(), nil)
				defer recorder.Stop()
				pool, err := newConnPool(&url.URL{Scheme: "http"}, nil)
				if err != nil {
					t.Fatal(err)
				}
				var dials atomic.Int32
				pool.dial = func(context.Context) (conn, error) {
					dials.Add(1)
					time.Sleep(test.dialTime)
					return countedConn{}, nil
				}
				var requests sync.WaitGroup
				start := recorder.Now()
				for range burst {
					requests.Go(func() {
						request := history.Request{Due: start - test.lag, Sent: start}
						c, _ := pool.get(t.Context(), stopwatch{recorder, &request})
						if waited := request.Sent - start; waited > test.longestWait {
							t.Errorf("waited %v, want at most %v", waited, test.longestWait)
						}
						time.Sleep(test.holdTime)
						pool.put(c)
					})
				}
				requests.Wait()
				if n := dials.Load(); n < test.fewestDials || n > test.mostDials {
					t.Errorf("%d dials, want %d to %d", n, test.fewestDials, test.mostDials)
				}
			})
		})
	}
}

func TestARunnerStaysBehindForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pool connPool
		for _, step := range []struct {
			after, lag time.Duration
			behind     bool
		}{{0, behindAfter, false}, {0, 2 * behindAfter, true}, {behindFor / 2, 0, true}, {behindFor / 2, 0, false}} {
			time.Sleep(step.after)
			if got := pool.behind(step.lag); got != step.behind {
				t.Errorf("%+v: got %v", step, got)
			}
		}
	})
}
