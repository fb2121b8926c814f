// Shop is a small web shop that keeps working, as far as it honestly can, while its dependencies fail.
// With --naive it has no protection at all.
package main

import (
	"context"
	"flag"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/chaos/chaos/resilience"
	"github.com/chaos/chaos/resilience/promresilience"
)

type options struct {
	listen, spool string
	naive         bool
	maxRequests   int

	catalog, replica, recs, payments, bank, reporting string
}

func parseOptions(standIns string) options {
	var o options
	flag.StringVar(&o.listen, "listen", "127.0.0.1:8080", "address to serve on")
	flag.StringVar(&o.spool, "spool", filepath.Join(os.TempDir(), "shop-payouts"), "folder for queued payouts")
	flag.BoolVar(&o.naive, "naive", false, "run with no protection")
	flag.IntVar(&o.maxRequests, "max-requests", 256, "requests to serve at once; more are shed")
	flag.StringVar(&o.catalog, "catalog", standIns, "URL of the catalog")
	flag.StringVar(&o.replica, "replica", "", "URL of a second catalog")
	flag.StringVar(&o.recs, "recs", standIns, "URL of the recommendations service")
	flag.StringVar(&o.payments, "payments", standIns, "URL of the card processor")
	flag.StringVar(&o.bank, "bank", standIns, "URL of the bank that pays sellers")
	flag.StringVar(&o.reporting, "reporting", standIns, "URL of the reporting service")
	flag.Parse()
	return o
}

func main() {
	o := parseOptions(startStandIns())
	metrics := promresilience.New()
	prometheus.MustRegister(metrics)
	s, err := newShop(o, metrics)
	if err != nil {
		log.Fatal(err)
	}

	pages := s.routes()
	if !o.naive {
		pages = resilience.Propagate(resilience.Shed(pages, resilience.ShedConfig{
			Name:    "shop",
			Limit:   resilience.BulkheadConfig{MaxConcurrent: o.maxRequests},
			OnEvent: metrics.Observe,
		}))
		go s.catalog.policy.WatchHealth(context.Background())
		go s.outbox.deliverForever(s.sendPayout)
	}

	mux := http.NewServeMux()
	mux.Handle("/", pages)
	mux.Handle("GET /metrics", promhttp.Handler())
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	log.Printf("serving on http://%s", o.listen)
	server := &http.Server{Addr: o.listen, Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}
