package resilience_test

import (
	"context"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chaos/chaos/resilience"
)

func TestAFallbackCoversFailuresButNotAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, spare := resilience.New(resilience.Config{}), resilience.Value("spare")
		for name, c := range map[string]struct {
			ctx        func() context.Context
			op         operation
			value      string
			cause, err error
		}{
			"success":   {t.Context, succeed, "ok", nil, nil},
			"503":       {t.Context, failWith(errUnavailable), "spare", errUnavailable, nil},
			"timeout":   {t.Context, hang, "spare", resilience.ErrTimeout, nil},
			"deadline":  {func() context.Context { return within(t, time.Second) }, hang, "spare", context.DeadlineExceeded, nil},
			"404":       {t.Context, failWith(errNotFound), "", nil, errNotFound},
			"cancelled": {func() context.Context { return cancelledAfter(t, time.Second) }, hang, "", nil, context.Canceled},
		} {
			got, err := resilience.DoWithFallback(c.ctx(), p, c.op, spare)
			equal(t, name, got.Value, c.value)
			is(t, got.Cause, c.cause)
			is(t, err, c.err)
		}
	})
}

func TestAFailedFallbackKeepsBothCauses(t *testing.T) {
	_, err := resilience.DoWithFallback(t.Context(), resilience.New(resilience.Config{}), failWith(errUnavailable),
		func(context.Context, error) (string, error) { return "", io.ErrShortWrite })
	is(t, err, errUnavailable, io.ErrShortWrite)
}

func TestLastGoodServesStaleValuesWithinItsBounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := resilience.New(resilience.Config{})
		cache := resilience.NewLastGood[string, string](resilience.LastGoodConfig{MaxEntries: 3, MaxAge: time.Minute})
		for _, key := range []string{"evicted", "deleted", "kept", "other"} {
			got, err := cache.Do(t.Context(), p, key, succeed)
			is(t, err, nil)
			equal(t, "fresh", got, resilience.Result[string]{Value: "ok"})
		}
		_, err := cache.Do(t.Context(), p, "deleted", failWith(errNotFound))
		is(t, err, errNotFound)

		time.Sleep(time.Minute)
		got, err := cache.Do(t.Context(), p, "kept", failWith(errUnavailable))
		is(t, err, nil)
		equal(t, "stale", got, resilience.Result[string]{Value: "ok", Cause: errUnavailable, Stale: true, Age: time.Minute})
		for _, key := range []string{"evicted", "deleted", "unknown"} {
			_, err = cache.Do(t.Context(), p, key, failWith(errUnavailable))
			is(t, err, errUnavailable)
		}

		time.Sleep(time.Second)
		_, err = cache.Do(t.Context(), p, "kept", failWith(errUnavailable))
		is(t, err, errUnavailable)
	})
}
