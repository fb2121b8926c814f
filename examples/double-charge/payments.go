package main

import (
	"fmt"
	"net/http"
	"sync"
)

// ledger charges once for each idempotency key, and every time for a call without one.
type ledger struct {
	mu      sync.Mutex
	keys    map[string]bool
	charged map[string]bool
	doubles int
}

func newPayments() http.Handler {
	l := &ledger{keys: map[string]bool{}, charged: map[string]bool{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /charges/{order}", l.charge)
	mux.HandleFunc("GET /metrics", l.metrics)
	return mux
}

func (l *ledger) charge(_ http.ResponseWriter, r *http.Request) {
	order, key := r.PathValue("order"), r.Header.Get("Idempotency-Key")
	l.mu.Lock()
	defer l.mu.Unlock()
	if key != "" && l.keys[key] {
		return
	}
	if l.charged[order] {
		l.doubles++
	}
	l.keys[key], l.charged[order] = true, true
}

func (l *ledger) metrics(w http.ResponseWriter, _ *http.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fmt.Fprintln(w, "double_charges_total", l.doubles)
}
