package tests

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/chaos/chaos/examples/internal/e2e"
)

func requireAlerting(t *testing.T) {
	t.Helper()
	e2e.Require(t, "prometheus", "prometheus-alertmanager", "curl")
	e2e.Precompile(t, "examples/prometheus-alerts")
}

func TestAlertsThroughRealServers(t *testing.T) {
	requireAlerting(t)
	t.Parallel()
	report := e2e.Run(t, e2e.Case{File: "testdata/alerting.yaml", Want: verdicts{
		"outage/alert_fires/Undelivered": e2e.Fail,
		"outage/alert_fires/Pending":     e2e.Fail,
		"outage/alert_fires/Silenced":    e2e.Fail,
		"outage/alert_fires/Inhibited":   e2e.Fail,
		"outage/alert_fires/Watchdog":    e2e.Inconclusive,
		"outage/alert_silent/ToSlack":    e2e.Fail,
	}})
	says("outage/alert_fires/Pending", "pending")(t, report)
	says("outage/alert_fires/Silenced", "silenced")(t, report)
}

func TestWrongPasswordDecidesNothing(t *testing.T) {
	requireAlerting(t)
	t.Parallel()
	credentials := base64.StdEncoding.EncodeToString([]byte("chaos:not-the-password"))
	report := e2e.Run(t, e2e.Case{File: "testdata/alerting.yaml", Vars: map[string]string{"credentials": credentials}, Want: verdicts{
		"outage/alert_fires/Routed":      e2e.Inconclusive,
		"outage/alert_fires/Inhibited":   e2e.Inconclusive,
		"outage/alert_fires/Pending":     e2e.Inconclusive,
		"outage/alert_fires/Silenced":    e2e.Inconclusive,
		"outage/alert_fires/Watchdog":    e2e.Inconclusive,
		"outage/alert_silent/Quiet":      e2e.Inconclusive,
		"outage/metric":                  e2e.Inconclusive,
		"outage/alert_fires/Undelivered": e2e.Fail,
		"outage/alert_silent/ToSlack":    e2e.Fail,
	}})
	says("outage/alert_fires/Routed", "401")(t, report)
	if strings.Contains(report.Output, credentials) {
		t.Errorf("the output shows the credentials:\n%s", report.Output)
	}
}

func TestGroupedDeliveriesOfARealAlertmanager(t *testing.T) {
	e2e.Require(t, "prometheus-alertmanager", "curl")
	t.Parallel()
	report := e2e.Run(t, e2e.Case{File: "testdata/grouped-alerts.yaml", Want: verdicts{
		"firing/alert_silent":     e2e.Inconclusive,
		"firing/alert_fires":      e2e.Fail,
		"one ends/alert_resolves": e2e.Fail,
	}})
	says("firing/alert_silent/Down", "several alerts")(t, report)
	says("firing/alert_silent/Slow", "max_alerts")(t, report)
	says("firing/alert_fires", "severity")(t, report)
	says("one ends/alert_resolves", "Down us")(t, report)
}
