// Package promresilience exports what resilience policies do as Prometheus metrics.
//
//	metrics := promresilience.New()
//	prometheus.MustRegister(metrics)
//	payments := resilience.New(resilience.Config{Name: "payments", OnEvent: metrics.Observe})
//	metrics.Track(payments)
package promresilience

import (
	"errors"
	"maps"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/chaos/chaos/resilience"
)

// Metrics is a [prometheus.Collector] for any number of policies, told apart by their names.
// The keys of a [resilience.Group] are not labels, since they may be unbounded.
type Metrics struct {
	attempts                        *prometheus.HistogramVec
	rejections, transitions, events *prometheus.CounterVec

	mu      sync.Mutex
	tracked map[string]*resilience.Policy
}

// New returns metrics that are ready to register.
func New() *Metrics {
	counter := func(name, help, label string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"policy", label})
	}
	return &Metrics{
		attempts: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "resilience_attempt_duration_seconds",
			Help: "How long attempts took, by outcome.",
		}, []string{"policy", "outcome"}),
		rejections:  counter("resilience_rejections_total", "Attempts that were not made, by reason.", "reason"),
		transitions: counter("resilience_breaker_transitions_total", "Changes of the circuit breaker, by new state.", "to"),
		events:      counter("resilience_events_total", "Retries, hedges, fallbacks and other events, by kind.", "kind"),
		tracked:     map[string]*resilience.Policy{},
	}
}

// Observe counts an event. Use it as [resilience.Config.OnEvent].
func (m *Metrics) Observe(e resilience.Event) {
	switch e.Kind {
	case resilience.EventAttempt:
		m.attempts.WithLabelValues(e.Policy, e.Outcome.String()).Observe(e.Duration.Seconds())
	case resilience.EventRejected:
		m.rejections.WithLabelValues(e.Policy, rejectionReason(e.Err)).Inc()
	case resilience.EventStateChange:
		m.transitions.WithLabelValues(e.Policy, e.To.String()).Inc()
	default:
		m.events.WithLabelValues(e.Policy, string(e.Kind)).Inc()
	}
}

// Track adds gauges for the policies' present state, read at each scrape. A policy replaces an
// earlier one of the same name.
func (m *Metrics) Track(policies ...*resilience.Policy) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range policies {
		name := p.Status().Name
		m.tracked[name] = p
		m.startAtZero(name)
	}
}

// startAtZero creates the counters that alerts use, because increase() misses a series' first value.
func (m *Metrics) startAtZero(policy string) {
	for _, state := range states {
		m.transitions.WithLabelValues(policy, state.String())
	}
	for reason := range reasons {
		m.rejections.WithLabelValues(policy, reason)
	}
	for _, kind := range []resilience.EventKind{resilience.EventRetry, resilience.EventGaveUp, resilience.EventHedge, resilience.EventFallback} {
		m.events.WithLabelValues(policy, string(kind))
	}
}

var reasons = map[string]error{
	"breaker_open":  resilience.ErrBreakerOpen,
	"bulkhead_full": resilience.ErrBulkheadFull,
	"no_endpoint":   resilience.ErrNoEndpoint,
}

func rejectionReason(err error) string {
	for reason, target := range reasons {
		if errors.Is(err, target) {
			return reason
		}
	}
	return "context_ended"
}

func (m *Metrics) vectors() []prometheus.Collector {
	return []prometheus.Collector{m.attempts, m.rejections, m.transitions, m.events}
}

// Describe implements [prometheus.Collector].
func (m *Metrics) Describe(descs chan<- *prometheus.Desc) {
	for _, vector := range m.vectors() {
		vector.Describe(descs)
	}
	for _, desc := range []*prometheus.Desc{breakerState, inFlight, queued, ejected, unhealthy} {
		descs <- desc
	}
}

// Collect implements [prometheus.Collector].
func (m *Metrics) Collect(metrics chan<- prometheus.Metric) {
	m.mu.Lock()
	policies := maps.Clone(m.tracked)
	m.mu.Unlock()
	for _, p := range policies {
		collectStatus(metrics, p.Status())
	}
	for _, vector := range m.vectors() {
		vector.Collect(metrics)
	}
}
