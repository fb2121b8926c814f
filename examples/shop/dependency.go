package main

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	"github.com/chaos/chaos/resilience"
)

// A dependency is a JSON service behind a policy.
type dependency struct {
	url    string
	policy *resilience.Policy
	client *http.Client
}

func newDependency(url string, cfg resilience.Config) dependency {
	policy := resilience.New(cfg)
	return dependency{url, policy, &http.Client{Transport: policy.Transport(nil)}}
}

// fetch returns a function that GETs path, to run under the dependency's policy.
func fetch[T any](d dependency, path string) func(context.Context) (T, error) {
	return func(ctx context.Context) (value T, err error) {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, d.url+path, nil)
		if err == nil {
			err = d.exchange(req, &value)
		}
		return value, err
	}
}

// A transfer moves money. Its ID is the idempotency key, so that sending it twice moves it once.
type transfer struct {
	ID    string `json:"id"`
	Cents int    `json:"cents"`
}

type receipt struct {
	Reference string `json:"reference"`
}

func (d dependency) send(ctx context.Context, path string, t transfer) (r receipt, err error) {
	body, err := json.Marshal(t)
	if err != nil {
		return r, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, d.url+path, bytes.NewReader(body))
	if err != nil {
		return r, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Idempotency-Key", t.ID)
	err = d.exchange(req, &r)
	return r, err
}

func (d dependency) exchange(req *http.Request, reply any) error {
	if id, ok := req.Context().Value(requestIDKey{}).(string); ok {
		req.Header.Set("X-Request-Id", id)
	}
	resp, err := d.client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if err := resilience.CheckResponse(resp); err != nil {
		return err
	}
	return json.NewDecoder(resp.Body).Decode(reply)
}

type requestIDKey struct{}

// forwardRequestID lets a run tie each call to the request that caused it.
func forwardRequestID(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if id := r.Header.Get("X-Request-Id"); id != "" {
			r = r.WithContext(context.WithValue(r.Context(), requestIDKey{}, id))
		}
		next.ServeHTTP(w, r)
	})
}
