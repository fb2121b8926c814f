package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log"
	mathrand "math/rand/v2"
	"net/http"
	"time"
)

type service struct {
	settings
	transport http.RoundTripper
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	time.Sleep(time.Duration(mathrand.Float64() * float64(s.work)))
	if mathrand.Float64() < s.cacheHits {
		answer(w, http.StatusOK, "done")
		return
	}
	header := s.callHeader(r)
	send := func(ctx context.Context) (int, error) { return s.call(ctx, r.Method, header, body) }

	ctx := context.Background()
	if s.follow {
		ctx = r.Context()
	}
	status, err := send(ctx)
	if err == nil {
		answer(w, status, "done")
		return
	}
	if s.bug == crash {
		log.Fatal(err)
	}
	if s.outbox {
		go resend(send)
	}
	if s.fallback {
		answer(w, http.StatusOK, "queued")
	} else {
		answer(w, http.StatusBadGateway, "failed")
	}
}

func (s *service) callHeader(r *http.Request) http.Header {
	header := http.Header{}
	if s.forward {
		header["Traceparent"], header["X-Request-Id"] = r.Header["Traceparent"], r.Header["X-Request-Id"]
	}
	if s.key {
		header.Set("Idempotency-Key", rand.Text())
	}
	return header
}

func (s *service) call(ctx context.Context, method string, header http.Header, body []byte) (int, error) {
	ctx, cancel := limited(ctx, s.budget)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, s.dependency+"/work", bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	req.Header = header
	resp, err := s.transport.RoundTrip(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	if retryable(resp, nil) {
		return 0, fmt.Errorf("the dependency answered %s", resp.Status)
	}
	return resp.StatusCode, nil
}

func resend(send func(context.Context) (int, error)) {
	for range time.Tick(500 * time.Millisecond) {
		if _, err := send(context.Background()); err == nil {
			return
		}
	}
}

func pollHealth(s settings) {
	client := &http.Client{Timeout: s.timeout, Transport: &http.Transport{}}
	for range time.Tick(s.poll) {
		resp, err := client.Get(s.dependency + "/health")
		if err == nil {
			_, _ = io.Copy(io.Discard, resp.Body)
			resp.Body.Close()
		}
	}
}

func answer(w http.ResponseWriter, code int, status string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	fmt.Fprintf(w, `{"status":%q}`, status)
}

func retryable(resp *http.Response, err error) bool {
	return err != nil || resp.StatusCode >= 500 || resp.StatusCode == http.StatusTooManyRequests
}

// limited is context.WithTimeout, with zero for no limit.
func limited(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	if limit == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, limit)
}
