package resilience_test

import (
	"errors"
	"net/http"
	"testing"

	"github.com/chaos/chaos/resilience"
)

func FuzzRetryAfterIsNeverNegative(f *testing.F) {
	f.Add("99999999999999999999", "")
	f.Add("-1", "")
	f.Add("Fri, 31 Dec 9999 23:59:59 GMT", "Mon, 01 Jan 0001 00:00:00 GMT")
	f.Fuzz(func(t *testing.T, retryAfter, date string) {
		err := resilience.CheckResponse(&http.Response{StatusCode: http.StatusServiceUnavailable, Header: http.Header{"Retry-After": {retryAfter}, "Date": {date}}})
		if status, ok := errors.AsType[*resilience.StatusError](err); !ok || status.RetryAfter() < 0 {
			t.Fatalf("got %#v", err)
		}
	})
}
