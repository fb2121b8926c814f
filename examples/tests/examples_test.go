package tests

import (
	"testing"

	"github.com/chaos/chaos/examples/internal/e2e"
)

// Node is slow to warm up, and would miss the shop's 300ms timeout if the other examples started beside it.
func TestNodeOpossum(t *testing.T) {
	e2e.RequirePackages(t, "examples/node-opossum")
	variant(t, "node-opossum", "as is", nil, measures("timeout_fires", "timeout_ms", 200, 600))
	// No call ever fails, so the breaker, the fallback and the alert have nothing to act on.
	variant(t, "node-opossum", "without=timeout", verdicts{
		"timeout_fires": e2e.Fail, "breaker_opens": e2e.Fail, "fallback_renders": e2e.Fail, "alert_fires": e2e.Fail,
	})
	variant(t, "node-opossum", "without=breaker", verdicts{"breaker_opens": e2e.Fail, "alert_fires": e2e.Fail})
	variant(t, "node-opossum", "without=fallback", verdicts{"fallback_renders": e2e.Fail}, says("fallback_renders", "502"))
	variant(t, "node-opossum", "without=alert", verdicts{"alert_fires": e2e.Fail})
}

func TestPrometheusAlerts(t *testing.T) {
	requireAlerting(t)
	t.Parallel()
	variant(t, "prometheus-alerts", "as is", nil)
	variant(t, "prometheus-alerts", "route_to=search-oncall", verdicts{"alert_fires": e2e.Fail}, says("alert_fires", "search-oncall"))
}

func TestNginx(t *testing.T) {
	t.Parallel()
	e2e.Require(t, "nginx")
	variant(t, "nginx", "as is", nil, measures("timeout_fires", "timeout_ms", 400, 1000))
	variant(t, "nginx", "read_timeout=60s", verdicts{"timeout_fires": e2e.Fail, "hanging/fallback_renders": e2e.Fail})
	variant(t, "nginx", "error_codes=502", verdicts{"hanging/fallback_renders": e2e.Fail})
	t.Run("behind a proxy", func(t *testing.T) {
		t.Parallel()
		e2e.Run(t, e2e.Case{File: "testdata/front-proxy.yaml"})
	})
}

func TestRetryStorm(t *testing.T) {
	e2e.Precompile(t, "examples/retry-storm")
	t.Parallel()
	variant(t, "retry-storm", "as is", nil, measures("retries", "max_attempts", 3, 3))
	variant(t, "retry-storm", "one_layer=false", verdicts{"retries": e2e.Fail}, measures("retries", "max_attempts", 27, 27))
}

func TestDoubleCharge(t *testing.T) {
	e2e.Precompile(t, "examples/double-charge")
	t.Parallel()
	variant(t, "double-charge", "as is", nil)
	variant(t, "double-charge", "idempotency_key=false", verdicts{"no_duplicate_writes": e2e.Fail, "metric": e2e.Fail})
}

func TestBreaker404(t *testing.T) {
	e2e.Precompile(t, "examples/breaker-404")
	t.Parallel()
	variant(t, "breaker-404", "as is", nil)
	variant(t, "breaker-404", "count_404=true", verdicts{"breaker_stays_closed": e2e.Fail})
}

func TestFailover(t *testing.T) {
	e2e.Precompile(t, "examples/failover")
	t.Parallel()
	e2e.Require(t, "haproxy")
	variant(t, "failover", "as is", nil)
	variant(t, "failover", "health=no-check", verdicts{"primary killed/fails_over": e2e.Fail, "primary back/fails_over": e2e.Inconclusive})
}
