package promresilience

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/chaos/chaos/resilience"
)

var states = []resilience.State{resilience.Closed, resilience.Open, resilience.HalfOpen}

var (
	breakerState = describe("resilience_breaker_state", "1 for the circuit breaker's present state, 0 for the others.", "state")
	inFlight     = describe("resilience_bulkhead_in_flight", "Calls that hold a bulkhead slot.")
	queued       = describe("resilience_bulkhead_queued", "Calls that wait for a bulkhead slot.")
	ejected      = describe("resilience_endpoint_ejected", "1 while failed calls keep the endpoint out of service.", "endpoint")
	unhealthy    = describe("resilience_endpoint_unhealthy", "1 while failed health checks keep the endpoint out of service.", "endpoint")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, append([]string{"policy"}, labels...), nil)
}

func collectStatus(metrics chan<- prometheus.Metric, s resilience.Status) {
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		metrics <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), append([]string{s.Name}, labels...)...)
	}
	for _, state := range states {
		gauge(breakerState, oneIf(s.Breaker == state), state.String())
	}
	gauge(inFlight, s.InFlight)
	gauge(queued, s.Queued)
	for _, e := range s.Endpoints {
		gauge(ejected, oneIf(e.Ejected), e.Endpoint)
		gauge(unhealthy, oneIf(e.Unhealthy), e.Endpoint)
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
