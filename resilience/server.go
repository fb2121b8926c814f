package resilience

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"strconv"
	"time"
)

// Propagate is middleware that takes up what a caller's [Policy.Transport] sent. [TimeoutHeader]
// becomes the deadline of the request's context, and [NoRetryHeader] applies [WithoutRetries].
// A request with no time left is answered 504 at once; a header that is not a number is ignored.
//
// When that deadline cuts a call short, breakers treat it as the caller leaving, so a client
// cannot open them by sending tiny timeouts.
func Propagate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := r.Context()
		if left, ok := parseCount(r.Header.Get(TimeoutHeader), time.Millisecond); ok {
			if left <= 0 {
				http.Error(w, "the caller's deadline passed", http.StatusGatewayTimeout)
				return
			}
			var cancel context.CancelFunc
			deadline := time.Now().Add(left)
			ctx, cancel = context.WithDeadline(context.WithValue(ctx, clientDeadlineKey{}, deadline), deadline)
			defer cancel()
		}
		if r.Header.Get(NoRetryHeader) == "1" {
			ctx = WithoutRetries(ctx)
		}
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

type clientDeadlineKey struct{}

// A header rounds the time left down, so the next server runs out a little before this one.
const headerRounding = 2 * time.Millisecond

// clientOutOfTime reports whether the deadline that Propagate took up has come.
func clientOutOfTime(ctx context.Context) bool {
	deadline, ok := ctx.Value(clientDeadlineKey{}).(time.Time)
	return ok && time.Until(deadline) < headerRounding
}

// ShedConfig sets up [Shed].
type ShedConfig struct {
	// Name identifies the server or route in events.
	Name string
	// Limit is how many requests may run, and how many may wait for how long.
	Limit BulkheadConfig
	// RetryAfter is what clients are told to wait, rounded up to seconds. Zero means 1s.
	RetryAfter time.Duration
	// Exempt picks requests that are never shed or counted, such as health checks.
	Exempt func(*http.Request) bool
	// OnEvent is told of each request that is turned away.
	OnEvent func(Event)
}

// Validate reports the settings that [Shed] would panic on.
func (c ShedConfig) Validate() error {
	return errors.Join(c.Limit.Validate(), notNegative("Shed.RetryAfter", c.RetryAfter))
}

// Shed is middleware that answers 503 with Retry-After to requests beyond the limit, so that an
// overloaded server stays fast for those it accepts. It panics if cfg is not valid.
func Shed(next http.Handler, cfg ShedConfig) http.Handler {
	mustBeValid(cfg.Validate())
	limit := NewBulkhead(cfg.Limit)
	retryAfter := strconv.Itoa(int(math.Ceil(cmp.Or(cfg.RetryAfter, time.Second).Seconds())))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if cfg.Exempt == nil || !cfg.Exempt(r) {
			if err := limit.Acquire(r.Context()); err != nil {
				if cfg.OnEvent != nil {
					cfg.OnEvent(Event{Kind: EventShed, Policy: cfg.Name, Err: err})
				}
				w.Header().Set("Retry-After", retryAfter)
				http.Error(w, "the server is overloaded", http.StatusServiceUnavailable)
				return
			}
			defer limit.Release()
		}
		next.ServeHTTP(w, r)
	})
}
