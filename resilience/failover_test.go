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

// visits makes calls while the endpoints named in down fail, and lists where each call's attempts went.
func visits(t *testing.T, p *resilience.Policy, calls int, down string) string {
	paths := make([]string, calls)
	for i := range paths {
		_ = do(t.Context(), p, func(ctx context.Context) (string, error) {
			paths[i] += resilience.Endpoint(ctx)
			if strings.Contains(down, resilience.Endpoint(ctx)) {
				return "", errUnavailable
			}
			return "ok", nil
		})
	}
	return strings.Join(paths, " ")
}

func TestCallsFailOverAndComeBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := resilience.New(resilience.Config{Retry: &resilience.RetryConfig{}, Failover: &resilience.FailoverConfig{Endpoints: []string{"a", "b", "c"}}})
		equal(t, "healthy", visits(t, p, 2, ""), "a a")
		equal(t, "outage", visits(t, p, 5, "a"), "ab ab ab b b")
		equal(t, "status", p.Status().Endpoints[0], resilience.EndpointStatus{Endpoint: "a", Ejected: true})
		time.Sleep(10 * time.Second)
		equal(t, "a failed trial", visits(t, p, 2, "a"), "ab b")
		time.Sleep(10 * time.Second)
		equal(t, "recovery", visits(t, p, 2, ""), "a a")
	})
}

func TestRoundRobinSharesAnEjectedEndpointsCallsEvenly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := resilience.New(resilience.Config{Failover: &resilience.FailoverConfig{Endpoints: []string{"a", "b", "c"}, RoundRobin: true, EjectAfter: 1}})
		equal(t, "visits", visits(t, p, 9, "a"), "a b c b c b c b c")
	})
}

func TestWhenEveryEndpointIsDown(t *testing.T) {
	for failFast, want := range map[bool]string{false: "a b a b", true: "a b  "} {
		synctest.Test(t, func(t *testing.T) {
			p := resilience.New(resilience.Config{Failover: &resilience.FailoverConfig{Endpoints: []string{"a", "b"}, EjectAfter: 1, FailFast: failFast}})
			equal(t, "visits", visits(t, p, 4, "ab"), want)
			if failFast {
				is(t, do(t.Context(), p, succeed), resilience.ErrNoEndpoint)
			}
		})
	}
}

func TestAnEndpointsPasswordStaysOutOfEventsAndStatus(t *testing.T) {
	const address = "postgres://shop:hunter2@db/orders"
	var seen string
	p := resilience.New(resilience.Config{
		Failover: &resilience.FailoverConfig{Endpoints: []string{address}, EjectAfter: 1},
		OnEvent:  func(e resilience.Event) { seen += e.Endpoint },
	})
	equal(t, "what the call gets", visits(t, p, 1, address), address)
	equal(t, "masked copies", strings.Count(seen+fmt.Sprint(p.Status()), "shop:xxxxx@db"), 3)
}

func TestAHedgeGoesToAnotherEndpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := resilience.New(resilience.Config{Hedge: &resilience.HedgeConfig{}, Failover: &resilience.FailoverConfig{Endpoints: []string{"a", "b"}}})
		is(t, do(t.Context(), p, func(ctx context.Context) (string, error) {
			if resilience.Endpoint(ctx) == "a" {
				return hang(ctx)
			}
			return "ok", nil
		}), nil)
	})
}

func TestHealthChecksAndEjectionDoNotOverruleEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var checkHangs atomic.Bool
		p := resilience.New(resilience.Config{Failover: &resilience.FailoverConfig{
			Endpoints: []string{"a", "b"}, EjectAfter: 1, EjectFor: time.Minute,
			Health: &resilience.HealthConfig{Check: func(ctx context.Context, endpoint string) (err error) {
				if endpoint == "a" && checkHangs.Load() {
					_, err = hang(ctx)
				}
				return err
			}},
		}})
		go p.WatchHealth(t.Context())
		then := func(seconds time.Duration, what, want string) {
			t.Helper()
			time.Sleep(seconds * time.Second)
			equal(t, what, visits(t, p, 1, ""), want)
		}

		equal(t, "calls fail", visits(t, p, 2, "a"), "a b")
		then(31, "passing checks do not end an ejection", "b")
		checkHangs.Store(true)
		then(60, "the end of an ejection does not overrule failing checks", "b")
		checkHangs.Store(false)
		then(5, "one check has passed", "b")
		then(5, "two have", "a")
		checkHangs.Store(true)
		then(7, "one check has failed", "a")
		then(5, "two have", "b")
		equal(t, "status", p.Status().Endpoints[0], resilience.EndpointStatus{Endpoint: "a", Unhealthy: true})
	})
}
