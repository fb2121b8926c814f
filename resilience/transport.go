package resilience

import (
	"context"
	"errors"
	"net/http"
)

// Headers that [Policy.Transport] sends and [Propagate] takes up.
const (
	// TimeoutHeader holds the whole milliseconds that the caller will still wait.
	TimeoutHeader = "X-Request-Timeout-Ms"
	// NoRetryHeader, set to 1, says that a layer above does the retrying.
	NoRetryHeader = "X-No-Retry"
)

// Transport returns a RoundTripper that sends requests through base under the policy. A nil base
// means [http.DefaultTransport].
//
// A request is retried or hedged only if its method is idempotent or it has an Idempotency-Key
// header, and its body, if any, can be had again from GetBody. As with any RoundTripper, a final
// 503 is a response and not an error. The timeout and the bulkhead slot last until the response's
// body is read or closed. With failover, the chosen endpoint replaces the URL's scheme and host.
//
// A request made inside [Do] with the same policy belongs to that attempt, and is not counted,
// limited or retried a second time. That is how to give HTTP calls a fallback.
func (p *Policy) Transport(base http.RoundTripper) http.RoundTripper {
	p.hasTransport.Store(true)
	return newTransport(base, func(*http.Request) *Policy { return p })
}

type transport struct {
	base      http.RoundTripper
	policyFor func(*http.Request) *Policy
}

func newTransport(base http.RoundTripper, policyFor func(*http.Request) *Policy) *transport {
	if base == nil {
		base = http.DefaultTransport
	}
	return &transport{base, policyFor}
}

// CloseIdleConnections serves [http.Client.CloseIdleConnections].
func (t *transport) CloseIdleConnections() {
	(&http.Client{Transport: t.base}).CloseIdleConnections()
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	p := t.policyFor(req)
	x := &exchange{base: t.base, req: req, reroute: p.pool != nil && !redirectedAway(req)}
	if p.hedger != nil {
		// A losing hedge may still be starting when the caller reuses the request.
		x.req = req.Clone(req.Context())
		x.req.Trailer = req.Trailer
	}
	defer func() {
		wasTaken := x.bodyTaken.Swap(true)
		if hasBody(req) && !wasTaken {
			_ = req.Body.Close() // a RoundTripper closes the body even when it sends nothing
		}
	}()
	resp, err := x.run(p)
	if resp != nil {
		resp.Request = req
		return resp, nil
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, timeoutError{err}
	}
	return nil, err
}

// timeoutError is for [url.Error.Timeout], which does not look down the chain.
type timeoutError struct{ error }

func (e timeoutError) Unwrap() error { return e.error }
func (timeoutError) Timeout() bool   { return true }

// redirectedAway reports whether a redirect has led to a host other than the one first asked for.
func redirectedAway(req *http.Request) bool {
	for req.Response != nil && req.Response.Request != nil {
		previous := req.Response.Request
		if previous.URL.Host != req.URL.Host {
			return true
		}
		req = previous
	}
	return false
}

func hasBody(req *http.Request) bool { return req.Body != nil && req.Body != http.NoBody }

func repeatable(req *http.Request) bool {
	if hasBody(req) && req.GetBody == nil {
		return false
	}
	switch req.Method {
	case "", http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace, http.MethodPut, http.MethodDelete:
		return true
	}
	return req.Header.Get("Idempotency-Key") != "" || req.Header.Get("X-Idempotency-Key") != ""
}

func bodyOf(resp *http.Response) *responseBody {
	if resp == nil {
		return nil
	}
	body, _ := resp.Body.(*responseBody)
	return body
}
