package resilience_test

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net"
	"net/url"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chaos/chaos/resilience"
)

func TestACallEndsAtTheEarliestLimit(t *testing.T) {
	const s = time.Second
	retry := &resilience.RetryConfig{MaxAttempts: 9, BaseDelay: s, Jitter: resilience.NoJitter}
	for name, c := range map[string]struct {
		cfg          resilience.Config
		caller, want time.Duration
		ours         bool
	}{
		"the default":      {resilience.Config{}, time.Hour, 10 * s, true},
		"the attempt's":    {resilience.Config{Timeout: s}, time.Hour, s, true},
		"the caller's":     {resilience.Config{Timeout: 5 * s}, s, s, false},
		"none of ours":     {resilience.Config{Timeout: resilience.NoTimeout}, time.Hour, time.Hour, false},
		"the total":        {resilience.Config{Timeout: 2 * s, TotalTimeout: 4 * s, Retry: retry}, time.Hour, 4 * s, true},
		"no time to retry": {resilience.Config{Timeout: 2 * s, TotalTimeout: 3 * s, Retry: retry}, time.Hour, 2 * s, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			err := do(within(t, c.caller), resilience.New(c.cfg), hang)
			is(t, err, context.DeadlineExceeded)
			equal(t, name, time.Since(start), c.want)
			equal(t, name+" is ErrTimeout", errors.Is(err, resilience.ErrTimeout), c.ours)
		})
	}
}

func TestATimeoutSeenByTheSocketFirstIsStillErrTimeout(t *testing.T) {
	for range 50 {
		synctest.Test(t, func(t *testing.T) {
			is(t, do(t.Context(), resilience.New(resilience.Config{}), func(ctx context.Context) (string, error) {
				deadline, _ := ctx.Deadline()
				time.Sleep(time.Until(deadline))
				return "", os.ErrDeadlineExceeded
			}), resilience.ErrTimeout, os.ErrDeadlineExceeded)
		})
	}
}

func TestAnEndedContextMakesNoCall(t *testing.T) {
	p, calls := withBreaker(resilience.BreakerConfig{ConsecutiveFailures: 1}), 0
	is(t, do(within(t, 0), p, counted(&calls, succeed)), context.DeadlineExceeded)
	equal(t, "calls", calls, 0)
	stateIs(t, p, resilience.Closed)
}

func TestClassify(t *testing.T) {
	for want, errs := range map[resilience.Outcome][]error{
		resilience.Success:   {nil, errNotFound, resilience.Mark(io.EOF, resilience.Success), resilience.Mark(nil, resilience.Failure)},
		resilience.Throttled: {&resilience.StatusError{Code: 429}},
		resilience.Ignored:   {context.Canceled, resilience.ErrBreakerOpen, resilience.ErrBulkheadFull, resilience.ErrNoEndpoint},
		resilience.Transient: {
			errUnavailable, resilience.ErrTimeout, os.ErrDeadlineExceeded, io.ErrUnexpectedEOF, syscall.ECONNRESET,
			&net.OpError{Op: "dial", Err: syscall.EHOSTUNREACH}, &net.DNSError{IsTemporary: true},
		},
		resilience.Failure: {
			errors.New("connection reset by peer"), &resilience.StatusError{Code: 500}, x509.UnknownAuthorityError{},
			&net.OpError{Op: "remote error", Err: errors.New("tls: bad certificate")},
			&net.OpError{Op: "dial", Err: &net.DNSError{IsNotFound: true}},
		},
	} {
		for _, err := range errs {
			equal(t, fmt.Sprint(err), resilience.Classify(err), want)
			if err != nil {
				equal(t, fmt.Sprint("wrapped ", err), resilience.Classify(&url.Error{Op: "Get", Err: err}), want)
			}
		}
	}
}

func TestACustomClassifierDecides(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := resilience.New(resilience.Config{Retry: &resilience.RetryConfig{}, Classify: func(error) resilience.Outcome { return resilience.Transient }})
		calls := 0
		is(t, do(t.Context(), p, counted(&calls, failWith(errNotFound))), errNotFound)
		equal(t, "attempts", calls, 3)
	})
}

func TestBadSettingsAreNamed(t *testing.T) {
	for want, cfg := range map[string]resilience.Config{
		"Timeout is -1s":            {Timeout: -time.Second},
		"Retry.MaxAttempts is -1":   {Retry: &resilience.RetryConfig{MaxAttempts: -1}},
		"longer than MaxDelay":      {Retry: &resilience.RetryConfig{BaseDelay: 2, MaxDelay: 1}},
		"Hedge.Budget.Ratio is NaN": {Hedge: &resilience.HedgeConfig{Budget: resilience.Budget{Ratio: math.NaN()}}},
		"write 50% as 0.5":          {Breaker: &resilience.BreakerConfig{FailureRate: 50}},
		"SlowRate needs SlowCall":   {Breaker: &resilience.BreakerConfig{SlowRate: 0.5}},
		"MaxWait needs MaxQueue":    {Bulkhead: &resilience.BulkheadConfig{MaxWait: time.Second}},
		"Endpoints is empty":        {Failover: &resilience.FailoverConfig{}},
		"twice":                     {Failover: &resilience.FailoverConfig{Endpoints: []string{"a", "b", "a"}}},
		"Health.Check is nil":       {Failover: &resilience.FailoverConfig{Endpoints: []string{"a"}, Health: &resilience.HealthConfig{}}},
	} {
		cfg.Name = "pay"
		for _, got := range []string{fmt.Sprint(cfg.Validate()), fmt.Sprint(panicOf(func() { resilience.New(cfg) }))} {
			if !strings.Contains(got, want) || !strings.Contains(got, `"pay"`) {
				t.Errorf("got %q, want the policy's name and %q", got, want)
			}
		}
	}
}

func TestEventsReachTheLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		p := resilience.NewGroup(resilience.Config{
			Name:    "pay",
			Retry:   &resilience.RetryConfig{Jitter: resilience.NoJitter},
			Breaker: &resilience.BreakerConfig{ConsecutiveFailures: 2},
			OnEvent: resilience.LogEvents(slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))),
		}, 0).Policy("eu")
		_ = do(t.Context(), p, after(time.Second, failWith(errUnavailable)))
		_ = do(t.Context(), p, succeed)
		for _, want := range []string{
			`level=DEBUG msg="resilience: attempt" policy=pay key=eu outcome=transient duration=1s error="status 503 Service Unavailable"`,
			`level=DEBUG msg="resilience: retry" policy=pay key=eu attempt=2 duration=100ms`,
			`level=WARN msg="resilience: state_change" policy=pay key=eu from=closed to=open`,
			`msg="resilience: gave_up"`,
			`msg="resilience: rejected" policy=pay key=eu error="circuit breaker is open"`,
		} {
			if !strings.Contains(log.String(), want) {
				t.Errorf("no %s in:\n%s", want, &log)
			}
		}
	})
}

func TestAGroupKeepsKeysApartAndForgetsTheOldest(t *testing.T) {
	g := resilience.NewGroup(resilience.Config{Breaker: &resilience.BreakerConfig{ConsecutiveFailures: 1, Cooldown: time.Hour}}, 2)
	fail(t, g.Policy("a"), 1)
	fail(t, g.Policy("b"), 1)
	stateIs(t, g.Policy("a"), resilience.Open)
	stateIs(t, g.Policy("c"), resilience.Closed)
	stateIs(t, g.Policy("a"), resilience.Open)
	stateIs(t, g.Policy("b"), resilience.Closed)
}
