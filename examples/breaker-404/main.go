// Breaker-404 is a storefront that looks products up in a catalogue, behind a circuit breaker.
package main

import (
	"errors"
	"flag"
	"io"
	"log"
	"net/http"
	"net/url"
	"time"

	"github.com/chaos/chaos/resilience"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8080", "address to serve on")
	catalogue := flag.String("catalogue", "", "URL of the catalogue")
	count404 := flag.Bool("count-404", false, "count every error against the catalogue")
	flag.Parse()

	config := resilience.Config{Breaker: &resilience.BreakerConfig{ConsecutiveFailures: 5, Cooldown: time.Second}}
	if *count404 {
		// The mistake: "no such product" is the answer of a catalogue that works.
		config.Classify = func(error) resilience.Outcome { return resilience.Failure }
	}
	client := &http.Client{Transport: resilience.New(config).Transport(nil)}

	http.HandleFunc("GET /products/{id}", func(w http.ResponseWriter, r *http.Request) {
		answer, err := client.Get(*catalogue + "/products/" + url.PathEscape(r.PathValue("id")))
		switch {
		case errors.Is(err, resilience.ErrBreakerOpen):
			http.Error(w, "the catalogue is unavailable", http.StatusServiceUnavailable)
		case err != nil:
			http.Error(w, err.Error(), http.StatusBadGateway)
		default:
			defer answer.Body.Close()
			w.WriteHeader(answer.StatusCode)
			_, _ = io.Copy(w, answer.Body)
		}
	})
	log.Fatal(http.ListenAndServe(*listen, nil))
}
