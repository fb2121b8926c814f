package main

import (
	"fmt"
	"log"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/chaos/chaos/resilience/promresilience"
)

// monitor tells the world about the breaker: in the log, in metrics and through an alert.
type monitor struct {
	settings
	state  atomic.Pointer[string]
	alerts chan string
	// metrics are filled only by the resilience library.
	metrics *promresilience.Metrics
}

func newMonitor(s settings, mux *http.ServeMux) *monitor {
	m := &monitor{settings: s, alerts: make(chan string, 100), metrics: promresilience.New()}
	m.state.Store(new("closed"))
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.metrics)
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /actuator/prometheus", m.serveAsResilience4j)
	go m.sendAlerts()
	return m
}

// moved takes the breaker's new state, which every library calls closed, open or half-open.
func (m *monitor) moved(state string) {
	log.Print("the breaker is ", state)
	m.state.Store(new(strings.ReplaceAll(state, "-", "_")))
	switch {
	case m.alertURL == "":
	case state == "open":
		m.alerts <- "firing"
	case state == "closed" && m.bug != neverResolve:
		m.alerts <- "resolved"
	}
}

func (m *monitor) sendAlerts() {
	for status := range m.alerts {
		payload := fmt.Sprintf(`{"version":"4","status":%[1]q,"alerts":[{"status":%[1]q,"labels":{"alertname":"BreakerOpen"}}]}`, status)
		resp, err := http.Post(m.alertURL, "application/json", strings.NewReader(payload))
		if err != nil {
			log.Print("could not send the alert: ", err)
			continue
		}
		resp.Body.Close()
	}
}

// serveAsResilience4j writes the state as resilience4j does through Micrometer and Prometheus's older Java client:
// a gauge for each state, with a comma after the last label. The library itself needs a JVM, and is not run.
func (m *monitor) serveAsResilience4j(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain;version=0.0.4;charset=utf-8")
	fmt.Fprintln(w, "# TYPE resilience4j_circuitbreaker_state gauge")
	current := *m.state.Load()
	for _, state := range []string{"closed", "open", "half_open", "disabled", "forced_open", "metrics_only"} {
		value := "0.0"
		if state == current {
			value = "1.0"
		}
		fmt.Fprintf(w, "resilience4j_circuitbreaker_state{name=\"dependency\",state=%q,} %s\n", state, value)
	}
}
