package resilience_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chaos/chaos/resilience"
)

func withBreaker(cfg resilience.BreakerConfig) *resilience.Policy {
	return resilience.New(resilience.Config{Timeout: resilience.NoTimeout, Breaker: &cfg})
}

func stateIs(t *testing.T, p *resilience.Policy, want resilience.State) {
	t.Helper()
	equal(t, "breaker", p.Status().Breaker, want)
}

func fail(t *testing.T, p *resilience.Policy, times int) {
	t.Helper()
	for range times {
		is(t, do(t.Context(), p, failWith(errUnavailable)), errUnavailable)
	}
}

func halfOpen(t *testing.T, probes int) *resilience.Policy {
	p := withBreaker(resilience.BreakerConfig{ConsecutiveFailures: 1, Cooldown: time.Second, Probes: probes})
	fail(t, p, 1)
	time.Sleep(time.Second)
	return p
}

func TestFive503sOpenTheBreakerAndOneTrialClosesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := withBreaker(resilience.BreakerConfig{})
		fail(t, p, 4)
		stateIs(t, p, resilience.Closed)
		fail(t, p, 1)
		stateIs(t, p, resilience.Open)

		calls := 0
		time.Sleep(10 * time.Second)
		is(t, do(t.Context(), p, counted(&calls, succeed)), resilience.ErrBreakerOpen)
		time.Sleep(25 * time.Second)
		is(t, do(t.Context(), p, counted(&calls, succeed)), nil)
		equal(t, "calls", calls, 1)
		stateIs(t, p, resilience.Closed)
	})
}

func TestACallFromTheClosedStateIsIgnoredDuringHalfOpen(t *testing.T) {
	for _, late := range []operation{succeed, failWith(errUnavailable)} {
		synctest.Test(t, func(t *testing.T) {
			p := withBreaker(resilience.BreakerConfig{ConsecutiveFailures: 1, Cooldown: time.Second})
			slow := begin(t.Context(), p, after(2*time.Second, late))
			fail(t, p, 1)
			time.Sleep(time.Second)
			stateIs(t, p, resilience.HalfOpen)
			<-slow
			stateIs(t, p, resilience.HalfOpen)
		})
	}
}

func TestAProbesPermitComesBack(t *testing.T) {
	for name, lose := range map[string]func(*testing.T, *resilience.Policy){
		"cancelled": func(t *testing.T, p *resilience.Policy) {
			is(t, do(cancelledAfter(t, time.Second), p, hang), context.Canceled)
		},
		"panics": func(t *testing.T, p *resilience.Policy) {
			equal(t, "panic", panicOf(func() {
				_ = do(t.Context(), p, func(context.Context) (string, error) { panic("bug") })
			}), "bug")
		},
		"never answers": func(t *testing.T, p *resilience.Policy) {
			begin(t.Context(), p, hang)
			is(t, do(t.Context(), p, succeed), resilience.ErrBreakerOpen)
			time.Sleep(time.Minute)
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := halfOpen(t, 1)
				lose(t, p)
				stateIs(t, p, resilience.HalfOpen)
				is(t, do(t.Context(), p, succeed), nil)
				stateIs(t, p, resilience.Closed)
			})
		})
	}
}

func TestALoneBreakerSurvivesAPanickingProbe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := resilience.NewBreaker(resilience.BreakerConfig{ConsecutiveFailures: 1})
		is(t, b.Do(func() error { return errUnavailable }), errUnavailable)
		is(t, b.Do(func() error { return nil }), resilience.ErrBreakerOpen)
		time.Sleep(30 * time.Second)
		equal(t, "panic", panicOf(func() { _ = b.Do(func() error { panic("bug") }) }), "bug")
		is(t, b.Do(func() error { return nil }), nil)
		equal(t, "state", b.State(), resilience.Closed)
	})
}

func TestABurstAtHalfOpenLetsOnlyTheProbesThrough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := halfOpen(t, 3)
		var passed atomic.Int64
		var burst sync.WaitGroup
		for range 200 {
			burst.Go(func() {
				if do(t.Context(), p, after(time.Second, succeed)) == nil {
					passed.Add(1)
				}
			})
		}
		burst.Wait()
		equal(t, "calls let through", passed.Load(), 3)
		stateIs(t, p, resilience.Closed)
	})
}

func TestCancellationAndAFullBulkheadCountNeitherWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := resilience.New(resilience.Config{
			Breaker:  &resilience.BreakerConfig{ConsecutiveFailures: 2},
			Bulkhead: &resilience.BulkheadConfig{MaxConcurrent: 1},
		})
		fail(t, p, 1)
		// A driver may report cancellation as any error at all.
		holder := begin(cancelledAfter(t, time.Second), p, func(ctx context.Context) (string, error) {
			<-ctx.Done()
			return "", errUnavailable
		})
		is(t, do(t.Context(), p, succeed), resilience.ErrBulkheadFull)
		is(t, <-holder, context.Canceled, errUnavailable)
		stateIs(t, p, resilience.Closed)
		fail(t, p, 1)
		stateIs(t, p, resilience.Open)
	})
}

func TestWhatCountsAgainstTheDependency(t *testing.T) {
	for code, want := range map[int]resilience.State{
		400: resilience.Closed, 404: resilience.Closed, 429: resilience.Closed, 500: resilience.Open, 503: resilience.Open,
	} {
		p := withBreaker(resilience.BreakerConfig{ConsecutiveFailures: 1})
		_ = do(t.Context(), p, failWith(&resilience.StatusError{Code: code}))
		equal(t, fmt.Sprint("breaker after ", code), p.Status().Breaker, want)
	}
	synctest.Test(t, func(t *testing.T) {
		p := resilience.New(resilience.Config{Timeout: time.Second, Breaker: &resilience.BreakerConfig{ConsecutiveFailures: 2}})
		is(t, do(t.Context(), p, hang), resilience.ErrTimeout)
		is(t, do(within(t, time.Millisecond), p, hang), context.DeadlineExceeded)
		stateIs(t, p, resilience.Open)
	})
}

func TestAHookMayUseTheBreaker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b *resilience.Breaker
		var seen []string
		b = resilience.NewBreaker(resilience.BreakerConfig{ConsecutiveFailures: 1, OnStateChange: func(from, to resilience.State) {
			equal(t, "state seen by the hook", b.State(), to)
			_ = b.Do(func() error { return nil }) // in half-open this closes it, from inside the hook
			seen = append(seen, fmt.Sprint(from, ">", to))
		}})
		_ = b.Do(func() error { return errUnavailable })
		time.Sleep(time.Minute)
		b.State()
		equal(t, "changes", fmt.Sprint(seen), "[closed>open open>half_open half_open>closed]")
	})
}

func TestAPanickingHookLeavesTheBreakerWorking(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		changes := 0
		p := withBreaker(resilience.BreakerConfig{ConsecutiveFailures: 1, OnStateChange: func(_, to resilience.State) {
			changes++
			if to == resilience.Open {
				panic("bug")
			}
		}})
		equal(t, "panic", panicOf(func() { fail(t, p, 1) }), "bug")
		time.Sleep(time.Minute)
		is(t, do(t.Context(), p, succeed), nil)
		equal(t, "changes", changes, 3)
	})
}

func TestASecondOutageOpensItAsFastAsTheFirst(t *testing.T) {
	for _, cfg := range []resilience.BreakerConfig{{ConsecutiveFailures: 5}, {FailureRate: 0.5, MinCalls: 5, Window: time.Hour}} {
		synctest.Test(t, func(t *testing.T) {
			p := withBreaker(cfg)
			for range 2 {
				calls := 0
				for range 1000 {
					_ = do(t.Context(), p, counted(&calls, failWith(errUnavailable)))
				}
				equal(t, "failures before opening", calls, 5)
				time.Sleep(30 * time.Second)
				is(t, do(t.Context(), p, succeed), nil)
			}
		})
	}
}

func TestSlowCallsOpenItButQueueingIsNotSlowness(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := resilience.New(resilience.Config{
			Breaker:  &resilience.BreakerConfig{SlowCall: time.Second, MinCalls: 4, Window: time.Minute},
			Bulkhead: &resilience.BulkheadConfig{MaxConcurrent: 1, MaxQueue: 9, MaxWait: time.Minute},
		})
		var last <-chan error
		for range 4 {
			last = begin(t.Context(), p, after(900*time.Millisecond, succeed))
		}
		is(t, <-last, nil)
		for range 4 {
			stateIs(t, p, resilience.Closed)
			is(t, do(t.Context(), p, after(time.Second, succeed)), nil)
		}
		stateIs(t, p, resilience.Open)
	})
}

func TestConcurrentChangesAreAnnouncedInOrder(t *testing.T) {
	last := resilience.Closed
	b := resilience.NewBreaker(resilience.BreakerConfig{ConsecutiveFailures: 1, FailureRate: 0.5, Cooldown: 1, Window: 100,
		OnStateChange: func(from, to resilience.State) {
			if from != last {
				t.Errorf("a change from %v followed a change to %v", from, last)
			}
			last = to
		}})
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			for i := range 500 {
				if permit, err := b.Allow(); err == nil {
					permit.Done(resilience.Outcome(i % 3))
				}
			}
		})
	}
	callers.Wait()
}

func TestTheSuccessPathDoesNotAllocate(t *testing.T) {
	b := resilience.NewBreaker(resilience.BreakerConfig{})
	equal(t, "allocations", testing.AllocsPerRun(100, func() { _ = b.Do(func() error { return nil }) }), 0)
}
