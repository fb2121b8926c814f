package resilience_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chaos/chaos/resilience"
)

// inTurn runs the next of ops for each attempt, and counts them.
func inTurn(attempts *atomic.Int64, ops ...operation) operation {
	return func(ctx context.Context) (string, error) { return ops[attempts.Add(1)-1](ctx) }
}

func TestHedging(t *testing.T) {
	const s = time.Second
	unavailable := failWith(errUnavailable)
	for name, c := range map[string]struct {
		slots int
		ops   []operation
		took  time.Duration
		err   error
	}{
		"a fast call is not hedged":       {9, []operation{after(s/2, succeed)}, s / 2, nil},
		"the hedge wins":                  {9, []operation{hang, succeed}, s, nil},
		"the first still may":             {9, []operation{after(5*s, succeed), hang, hang}, 5 * s, nil},
		"a failed hedge is not the end":   {9, []operation{after(5*s, succeed), unavailable, unavailable}, 5 * s, nil},
		"a proper refusal is":             {9, []operation{hang, failWith(errNotFound)}, s, errNotFound},
		"all fail":                        {9, []operation{after(3*s/2, unavailable), unavailable}, 3 * s / 2, errUnavailable},
		"the bulkhead limits hedges also": {1, []operation{after(5*s, unavailable)}, 5 * s, errUnavailable},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := resilience.New(resilience.Config{
				Hedge:    &resilience.HedgeConfig{Delay: s, MaxHedges: 2},
				Bulkhead: &resilience.BulkheadConfig{MaxConcurrent: c.slots},
			})
			var attempts atomic.Int64
			start := time.Now()
			is(t, do(t.Context(), p, inTurn(&attempts, c.ops...)), c.err)
			synctest.Wait()
			equal(t, name+": time", time.Since(start), c.took)
			equal(t, name+": attempts", int(attempts.Load()), len(c.ops))
			equal(t, name+": still running", p.Status().InFlight, 0)
		})
	}
}

func TestHedgesStayWithinTheBudgetAndLosersAreNotFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hedges := 0
		p := resilience.New(resilience.Config{
			Hedge:   &resilience.HedgeConfig{Budget: resilience.Budget{Ratio: 0.1, Min: 1, Window: time.Hour}},
			Breaker: &resilience.BreakerConfig{ConsecutiveFailures: 1},
			OnEvent: func(e resilience.Event) {
				if e.Kind == resilience.EventHedge {
					hedges++
				}
			},
		})
		for range 100 {
			is(t, do(t.Context(), p, after(time.Second, succeed)), nil)
		}
		equal(t, "hedges", hedges, 11)
	})
}

func TestAWriteIsNotHedged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := 0
		_, err := resilience.Do(t.Context(), resilience.New(resilience.Config{Hedge: &resilience.HedgeConfig{}}), counted(&calls, after(time.Second, succeed)))
		is(t, err, nil)
		equal(t, "calls", calls, 1)
	})
}

func TestAPanicInAHedgeReachesTheCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var attempts atomic.Int64
		got := panicOf(func() {
			_ = do(t.Context(), resilience.New(resilience.Config{Hedge: &resilience.HedgeConfig{}}),
				inTurn(&attempts, hang, func(context.Context) (string, error) { panic("a bug") }))
		})
		equal(t, "names the panic", strings.Contains(fmt.Sprint(got), "a bug"), true)
	})
}
