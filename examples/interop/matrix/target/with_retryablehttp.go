package main

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

// withRetryablehttp leaves retries and the timeout to go-retryablehttp, and the breaker, which it lacks, to gobreaker.
func withRetryablehttp(s settings, watcher *monitor, next http.RoundTripper) http.RoundTripper {
	untimed := s
	untimed.timeout = 0

	client := retryablehttp.NewClient()
	client.Logger = nil
	client.HTTPClient = &http.Client{Timeout: s.timeout, Transport: guardedAttempt(untimed, watcher, next)}
	client.RetryMax, client.RetryWaitMin, client.RetryWaitMax = s.attempts-1, s.backoff, s.maxBackoff
	client.CheckRetry = func(ctx context.Context, resp *http.Response, err error) (bool, error) {
		if errors.Is(err, errRefused) {
			return false, err
		}
		return retryablehttp.DefaultRetryPolicy(ctx, resp, err)
	}
	if s.jitter {
		client.Backoff = func(first, longest time.Duration, retries int, resp *http.Response) time.Duration {
			return max(s.jittered(retryablehttp.DefaultBackoff(first, longest, retries, resp)), retryAfter(resp))
		}
	}
	return &retryablehttp.RoundTripper{Client: client}
}
