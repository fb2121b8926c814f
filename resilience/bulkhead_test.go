package resilience_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chaos/chaos/resilience"
)

func TestTheQueueIsBoundedAndServedInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := resilience.New(resilience.Config{Bulkhead: &resilience.BulkheadConfig{MaxConcurrent: 1, MaxQueue: 2, MaxWait: time.Minute}})
		start := time.Now()
		var calls []<-chan error
		for range 3 {
			calls = append(calls, begin(t.Context(), p, after(time.Second, succeed)))
		}
		is(t, do(t.Context(), p, succeed), resilience.ErrBulkheadFull)
		equal(t, "in flight", p.Status().InFlight, 1)
		equal(t, "queued", p.Status().Queued, 2)
		for i, call := range calls {
			is(t, <-call, nil)
			equal(t, "end of call", time.Since(start), time.Duration(i+1)*time.Second)
		}
	})
}

func TestTheWaitForASlotEndsAtTheEarliestLimit(t *testing.T) {
	const s = time.Second
	for _, c := range []struct {
		maxWait, total, caller time.Duration
		want                   error
	}{
		{s, 9 * s, 9 * s, resilience.ErrBulkheadFull},
		{9 * s, s, 9 * s, resilience.ErrTimeout},
		{9 * s, 9 * s, s, context.DeadlineExceeded},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := resilience.New(resilience.Config{
				TotalTimeout: c.total,
				Breaker:      &resilience.BreakerConfig{ConsecutiveFailures: 1},
				Bulkhead:     &resilience.BulkheadConfig{MaxConcurrent: 1, MaxQueue: 1, MaxWait: c.maxWait},
			})
			holder := begin(t.Context(), p, func(context.Context) (string, error) {
				time.Sleep(time.Minute)
				return "ok", nil
			})
			start := time.Now()
			is(t, do(within(t, c.caller), p, succeed), c.want)
			equal(t, "wait", time.Since(start), s)
			equal(t, "queued", p.Status().Queued, 0)
			stateIs(t, p, resilience.Closed)
			is(t, <-holder, nil)
		})
	}
}

func TestAPanicGivesTheSlotBack(t *testing.T) {
	p := resilience.New(resilience.Config{Bulkhead: &resilience.BulkheadConfig{MaxConcurrent: 1}})
	panicOf(func() { _ = do(t.Context(), p, func(context.Context) (string, error) { panic("bug") }) })
	is(t, do(t.Context(), p, succeed), nil)
}

func TestReleasingAFreeSlotPanics(t *testing.T) {
	equal(t, "panicked", panicOf(resilience.NewBulkhead(resilience.BulkheadConfig{}).Release) != nil, true)
}
