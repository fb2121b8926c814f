package resilience

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// A StatusError is an HTTP answer with a status of 400 or above.
type StatusError struct {
	Code       int
	retryAfter time.Duration
}

// CheckResponse returns a [*StatusError] if the status is 400 or above, and nil otherwise.
// It does not touch the body.
func CheckResponse(resp *http.Response) error {
	if resp.StatusCode < http.StatusBadRequest {
		return nil
	}
	return &StatusError{Code: resp.StatusCode, retryAfter: parseRetryAfter(resp.Header)}
}

func (e *StatusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("status %d %s", e.Code, http.StatusText(e.Code)))
}

// RetryAfter is the pause that the server asked for, or zero. Retries honour this method on any error.
func (e *StatusError) RetryAfter() time.Duration { return e.retryAfter }

func (e *StatusError) outcome() Outcome {
	switch e.Code {
	case http.StatusTooManyRequests:
		return Throttled
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return Transient
	}
	if e.Code < http.StatusInternalServerError {
		return Success
	}
	return Failure
}

func parseRetryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if pause, ok := parseCount(text, time.Second); ok {
		return max(pause, 0)
	}
	at, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	// Measuring from the server's own Date cancels any difference between the two clocks.
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		return max(at.Sub(sent), 0)
	}
	return max(time.Until(at), 0)
}

// parseCount reads a whole number of units, saturating where a Duration would overflow.
func parseCount(text string, unit time.Duration) (time.Duration, bool) {
	count, err := strconv.ParseInt(text, 10, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0, false
	}
	limit := math.MaxInt64 / unit
	return max(-limit, min(time.Duration(count), limit)) * unit, true
}
