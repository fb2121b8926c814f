// Prometheus-alerts is a shop that calls payments through a circuit breaker, and exports the breaker's state.
package main

import (
	"flag"
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/chaos/chaos/resilience"
	"github.com/chaos/chaos/resilience/promresilience"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8080", "address to serve on")
	payments := flag.String("payments", "", "URL of the payments service")
	flag.Parse()

	metrics := promresilience.New()
	prometheus.MustRegister(metrics)
	policy := resilience.New(resilience.Config{
		Name:    "payments",
		Breaker: &resilience.BreakerConfig{ConsecutiveFailures: 5, Cooldown: time.Second},
		OnEvent: metrics.Observe,
	})
	metrics.Track(policy)
	client := &http.Client{Transport: policy.Transport(nil)}

	http.Handle("GET /metrics", promhttp.Handler())
	http.HandleFunc("POST /checkout", func(w http.ResponseWriter, _ *http.Request) {
		answer, err := client.Post(*payments+"/charges", "", nil)
		if err == nil {
			defer answer.Body.Close()
			err = resilience.CheckResponse(answer)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		fmt.Fprintln(w, "paid")
	})
	log.Fatal(http.ListenAndServe(*listen, nil))
}
