package tests

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/chaos/chaos/examples/internal/e2e"
)

const awkwardPage = `# TYPE wait_seconds histogram
wait_seconds{quantile="0.5",} 0.25
wait_seconds_bucket{le="1.0",} 3.0
wait_seconds_bucket{le="+Inf",} 4.0
# TYPE jobs_total counter
jobs_total{queue="a"} 1
# TYPE jobs_total counter
jobs_total{queue="b"} 2
`

func TestMetricsAgreeWithARealPrometheus(t *testing.T) {
	e2e.Require(t, "prometheus", "curl")
	t.Parallel()
	before := time.Now()
	pages := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/text":
			fmt.Fprint(w, awkwardPage)
		case "/open":
			w.Header().Set("Content-Type", "application/openmetrics-text; version=1.0.0")
			fmt.Fprint(w, "# TYPE orders counter\norders_total 7 # {trace_id=\"a\"} 1\nrefunds_total 1\n# EOF\n")
		case "/old":
			// To a query, a sample with an old timestamp is the same as one from an old scrape.
			fmt.Fprintf(w, "queue_depth 0 %d\n", before.UnixMilli())
		case "/echo":
			fmt.Fprintf(w, "echo %s%s\n", r.FormValue("key"), r.Header.Get("X-Tenant"))
		}
	}))
	defer pages.Close()
	report := e2e.Run(t, e2e.Case{
		File: "testdata/metrics.yaml", Vars: map[string]string{"pages": pages.URL, "host": pages.Listener.Addr().String()},
		Want: verdicts{"read/metric/queue_depth": e2e.Inconclusive},
	})
	says("read/metric/queue_depth", "No sample is from the phase")(t, report)
}
