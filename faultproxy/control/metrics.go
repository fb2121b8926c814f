package control

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("chaos_proxy_"+name, help, append([]string{"proxy"}, labels...), nil)
}

var (
	callsMetric    = describe("calls_total", "Calls that have ended, by what the caller saw.", "result")
	durationMetric = describe("call_duration_seconds", "How long calls took, faults included.")
	openMetric     = describe("open_calls", "Calls in flight; on TCP, open connections.")
	bytesMetric    = describe("bytes_total", "Bytes of the calls that have ended; on HTTP, of their bodies.", "direction")
	hitsMetric     = describe("fault_hits_total", "Times that a fault acted on a call.")
	faultsMetric   = describe("faults", "Faults in force.")
	leasedMetric   = describe("leased", "1 while a run holds the proxy.")
)

func metricsHandler(r *Registry, extra prometheus.Collector) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{r}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	if extra != nil {
		registry.MustRegister(extra)
	}
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// collector reads the meters when it is scraped, so that a call is counted in one place.
type collector struct{ registry *Registry }

// Describe names nothing, which lets the set of proxies change.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	for _, metrics := range collect(c.registry, (*entry).metrics) {
		for _, metric := range metrics {
			out <- metric
		}
	}
}

func (e *entry) metrics() []prometheus.Metric {
	name, total := e.spec.Name, e.meter.total()
	leased := 0.0
	if e.lease != nil {
		leased = 1
	}
	metrics := []prometheus.Metric{
		prometheus.MustNewConstHistogram(durationMetric, total.count(), total.seconds, total.buckets(), name),
		prometheus.MustNewConstMetric(openMetric, prometheus.GaugeValue, float64(total.open), name),
		prometheus.MustNewConstMetric(bytesMetric, prometheus.CounterValue, float64(total.bytesUp), name, "upstream"),
		prometheus.MustNewConstMetric(bytesMetric, prometheus.CounterValue, float64(total.bytesDown), name, "downstream"),
		prometheus.MustNewConstMetric(hitsMetric, prometheus.CounterValue, float64(total.hits), name),
		prometheus.MustNewConstMetric(faultsMetric, prometheus.GaugeValue, float64(len(e.faults)), name),
		prometheus.MustNewConstMetric(leasedMetric, prometheus.GaugeValue, leased, name),
	}
	for result, count := range total.results {
		metrics = append(metrics, prometheus.MustNewConstMetric(callsMetric, prometheus.CounterValue, float64(count), name, resultNames[result]))
	}
	return metrics
}

// buckets gives cumulative counts at each doubling.
func (t *tally) buckets() map[float64]uint64 {
	buckets := map[float64]uint64{}
	var seen uint64
	for bin, count := range t.durations[:bins] {
		seen += count
		if bin%binsPerDoubling == 0 {
			buckets[binLimit(float64(bin))] = seen
		}
	}
	return buckets
}
