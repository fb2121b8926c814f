// Retry-storm is one layer of a stack of services. It passes each request to the next layer, and tries three times.
package main

import (
	"flag"
	"io"
	"log"
	"net/http"
	"time"

	"github.com/chaos/chaos/resilience"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8080", "address to serve on")
	next := flag.String("next", "", "URL of the layer below")
	exclusive := flag.Bool("exclusive", false, "tell the layers below not to retry")
	flag.Parse()

	policy := resilience.New(resilience.Config{Retry: &resilience.RetryConfig{
		MaxAttempts: 3,
		BaseDelay:   5 * time.Millisecond,
		Budget:      resilience.Budget{Ratio: 3}, // as good as none, like most retry loops
		Exclusive:   *exclusive,
	}})
	client := &http.Client{Transport: policy.Transport(nil)}

	relay := func(w http.ResponseWriter, r *http.Request) {
		call, err := http.NewRequestWithContext(r.Context(), http.MethodGet, *next+r.URL.EscapedPath(), nil)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		answer, err := client.Do(call)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer answer.Body.Close()
		w.WriteHeader(answer.StatusCode)
		_, _ = io.Copy(w, answer.Body)
	}
	log.Fatal(http.ListenAndServe(*listen, resilience.Propagate(http.HandlerFunc(relay))))
}
