package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/sony/gobreaker/v2"
)

// jitterFactor is how far a pause strays either way, where the library leaves that to its user.
const jitterFactor = 0.25

var (
	errRefused = errors.New("the call was not made")
	errFailed  = errors.New("the dependency failed")
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// withGobreaker adds by hand, as its users do, what gobreaker lacks: retries, a limit and a timeout.
func withGobreaker(s settings, watcher *monitor, next http.RoundTripper) http.RoundTripper {
	attempt := guardedAttempt(s, watcher, next)
	return roundTripper(func(req *http.Request) (*http.Response, error) {
		for retries := 0; ; retries++ {
			resp, err := attempt.RoundTrip(req)
			if retries+1 >= s.attempts || !retryable(resp, err) || errors.Is(err, errRefused) {
				return resp, err
			}
			time.Sleep(max(s.jittered(min(s.backoff<<retries, s.maxBackoff)), retryAfter(resp)))
			req = req.Clone(req.Context())
			if req.Body, err = req.GetBody(); err != nil {
				return nil, err
			}
		}
	})
}

func guardedAttempt(s settings, watcher *monitor, next http.RoundTripper) http.RoundTripper {
	breaker := gobreaker.NewTwoStepCircuitBreaker[*http.Response](gobreaker.Settings{
		MaxRequests:   uint32(s.probes),
		Timeout:       s.cooldown,
		ReadyToTrip:   func(c gobreaker.Counts) bool { return s.threshold > 0 && int(c.ConsecutiveFailures) >= s.threshold },
		OnStateChange: func(_ string, _, to gobreaker.State) { watcher.moved(to.String()) },
	})
	slots := make(chan struct{}, s.limit)

	return roundTripper(func(req *http.Request) (*http.Response, error) {
		if s.limit > 0 {
			select {
			case slots <- struct{}{}:
				defer func() { <-slots }()
			default:
				return nil, errRefused
			}
		}
		done, err := breaker.Allow()
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errRefused, err)
		}
		ctx, cancel := limited(req.Context(), s.timeout)
		defer cancel()
		resp, err := next.RoundTrip(req.WithContext(ctx))
		if s.failed(resp, err) {
			done(errFailed)
		} else {
			done(nil)
		}
		return resp, err
	})
}

func (s settings) jittered(pause time.Duration) time.Duration {
	if !s.jitter {
		return pause
	}
	return time.Duration(float64(pause) * (1 + jitterFactor*(2*rand.Float64()-1)))
}

func retryAfter(resp *http.Response) time.Duration {
	if resp == nil {
		return 0
	}
	seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
	return time.Duration(seconds) * time.Second
}
