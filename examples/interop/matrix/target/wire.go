package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"strconv"
	"sync/atomic"

	"github.com/chaos/chaos/resilience"
)

// wire makes single attempts. It lies below every library, so the bugs that it has work with all of them.
type wire struct {
	settings
	transport http.RoundTripper
	calls     atomic.Int64
}

func newWire(s settings) *wire {
	if database := openDatabase(s.dependency, s.timeout); database != nil {
		return &wire{settings: s, transport: database}
	}
	transport := &http.Transport{MaxIdleConnsPerHost: 100}
	if s.bug == smallPool {
		transport.MaxConnsPerHost = 3
	}
	return &wire{settings: s, transport: transport}
}

func (w *wire) RoundTrip(req *http.Request) (*http.Response, error) {
	switch {
	case w.bug == leak:
		return w.abandon(req)
	case w.bug == someUntimed && w.calls.Add(1)%10 == 0:
		return w.send(context.Background(), req)
	}
	return w.send(req.Context(), req)
}

func (w *wire) abandon(req *http.Request) (*http.Response, error) {
	var resp *http.Response
	done := make(chan error, 1)
	go func() {
		var err error
		resp, err = w.send(context.Background(), req)
		done <- err
	}()
	select {
	case err := <-done:
		return resp, err
	case <-req.Context().Done():
		return nil, req.Context().Err()
	}
}

// send reads the whole answer, so that the layers above may end its context or drop it unread.
func (w *wire) send(ctx context.Context, req *http.Request) (*http.Response, error) {
	req = req.Clone(ctx)
	switch w.bug {
	case staleDeadline:
		req.Header.Set(resilience.TimeoutHeader, strconv.FormatInt(w.budget.Milliseconds(), 10))
	case freshKey:
		req.Header.Set("Idempotency-Key", rand.Text())
	}
	resp, err := w.transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, err
	}
	if w.bug == ignoreRetryAfter {
		resp.Header.Del("Retry-After")
	}
	read := *resp
	read.Body = io.NopCloser(bytes.NewReader(body))
	return &read, nil
}
