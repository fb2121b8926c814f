package promresilience_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/chaos/chaos/resilience"
	"github.com/chaos/chaos/resilience/promresilience"
)

func TestScrapesFollowAnOutage(t *testing.T) {
	metrics := promresilience.New()
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(metrics)
	p := resilience.New(resilience.Config{
		Name:     "pay",
		Retry:    &resilience.RetryConfig{BaseDelay: time.Microsecond},
		Breaker:  &resilience.BreakerConfig{ConsecutiveFailures: 3, Cooldown: time.Hour},
		Bulkhead: &resilience.BulkheadConfig{},
		Failover: &resilience.FailoverConfig{Endpoints: []string{"a"}, EjectFor: time.Hour},
		OnEvent:  metrics.Observe,
	})
	metrics.Track(p, p)
	expect := func(lines ...string) {
		t.Helper()
		page := httptest.NewRecorder()
		promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/", nil))
		for _, line := range lines {
			if !strings.Contains(page.Body.String(), "\nresilience_"+line+"\n") {
				t.Errorf("no %s in:\n%s", line, page.Body)
			}
		}
	}

	expect(`breaker_state{policy="pay",state="closed"} 1`, `breaker_transitions_total{policy="pay",to="open"} 0`)
	for range 2 {
		_, err := resilience.DoWithFallback(t.Context(), p, func(context.Context) (int, error) {
			expect(`bulkhead_in_flight{policy="pay"} 1`)
			return 0, io.ErrUnexpectedEOF
		}, resilience.Value(1), resilience.Idempotent())
		if err != nil {
			t.Fatal(err)
		}
	}
	expect(
		`breaker_state{policy="pay",state="closed"} 0`,
		`breaker_state{policy="pay",state="open"} 1`,
		`breaker_transitions_total{policy="pay",to="open"} 1`,
		`attempt_duration_seconds_count{outcome="transient",policy="pay"} 3`,
		`events_total{kind="retry",policy="pay"} 2`,
		`events_total{kind="fallback",policy="pay"} 2`,
		`rejections_total{policy="pay",reason="breaker_open"} 1`,
		`bulkhead_in_flight{policy="pay"} 0`,
		`endpoint_ejected{endpoint="a",policy="pay"} 1`,
		`endpoint_unhealthy{endpoint="a",policy="pay"} 0`,
	)
}
