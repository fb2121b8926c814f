package toxiproxy

import (
	"strings"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/chaos/chaos/faultproxy"
)

var (
	metricLabels   = []string{"direction", "proxy", "listener", "upstream"}
	receivedMetric = prometheus.NewDesc("toxiproxy_proxy_received_bytes_total", "Bytes taken in, before toxics, on connections that have ended.", metricLabels, nil)
	sentMetric     = prometheus.NewDesc("toxiproxy_proxy_sent_bytes_total", "Bytes passed on, after toxics, on connections that have ended.", metricLabels, nil)
)

// traffic counts the bytes of one proxy. As in Toxiproxy, a connection counts when it ends.
type traffic struct {
	receivedUp, receivedDown, sentUp, sentDown atomic.Int64
}

func (t *traffic) observe(call faultproxy.Call) {
	if call.Stage == faultproxy.Ended {
		t.receivedUp.Add(call.ReadUp)
		t.receivedDown.Add(call.ReadDown)
		t.sentUp.Add(call.BytesUp)
		t.sentDown.Add(call.BytesDown)
	}
}

// Metrics returns what Toxiproxy serves under -proxy-metrics, for the proxies that this API created.
// Give it to [control.Serve] as Options.Metrics.
func (a *API) Metrics() prometheus.Collector { return prometheus.CollectorFunc(a.collect) }

func (a *API) collect(out chan<- prometheus.Metric) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, spec := range a.registry.List() {
		t := a.traffic[spec.Name]
		if t == nil || !visible(spec) {
			continue
		}
		report := func(metric *prometheus.Desc, direction faultproxy.Direction, bytes *atomic.Int64) {
			upstream := strings.TrimPrefix(spec.Config.Upstream, scheme)
			out <- prometheus.MustNewConstMetric(metric, prometheus.CounterValue, float64(bytes.Load()), string(direction), spec.Name, spec.Config.Listen, upstream)
		}
		report(receivedMetric, faultproxy.Upstream, &t.receivedUp)
		report(receivedMetric, faultproxy.Downstream, &t.receivedDown)
		report(sentMetric, faultproxy.Upstream, &t.sentUp)
		report(sentMetric, faultproxy.Downstream, &t.sentDown)
	}
}
