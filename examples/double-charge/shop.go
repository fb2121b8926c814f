package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/chaos/chaos/resilience"
)

func newShop(paymentsURL string, useKey bool) http.Handler {
	policy := resilience.New(resilience.Config{Retry: &resilience.RetryConfig{BaseDelay: 20 * time.Millisecond}})

	mux := http.NewServeMux()
	mux.HandleFunc("POST /orders/{order}/checkout", func(w http.ResponseWriter, r *http.Request) {
		order := r.PathValue("order")
		charge := func(ctx context.Context) (int, error) {
			call, err := http.NewRequestWithContext(ctx, http.MethodPost, paymentsURL+"/charges/"+url.PathEscape(order), nil)
			if err != nil {
				return 0, err
			}
			if useKey {
				call.Header.Set("Idempotency-Key", "checkout-"+order)
			}
			answer, err := http.DefaultClient.Do(call)
			if err != nil {
				return 0, err
			}
			defer answer.Body.Close()
			return answer.StatusCode, resilience.CheckResponse(answer)
		}
		// Idempotent is a promise that only the key makes true.
		if _, err := resilience.Do(r.Context(), policy, charge, resilience.Idempotent()); err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		fmt.Fprintln(w, "paid")
	})
	return mux
}
