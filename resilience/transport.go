package resilience

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"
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
	resp, err := x.run(p)
	if hasBody(req) && x.bodyTaken.CompareAndSwap(false, true) {
		_ = req.Body.Close() // a RoundTripper closes the body even when it sends nothing
	}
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

// An exchange sends one request, as many times as the policy asks.
type exchange struct {
	base      http.RoundTripper
	req       *http.Request
	reroute   bool
	bodyTaken atomic.Bool
}

func (x *exchange) run(p *Policy) (*http.Response, error) {
	ctx := x.req.Context()
	if outer := p.runningAttempt(ctx); outer != nil {
		return x.send(ctx, Endpoint(outer))
	}
	c := call[*http.Response]{policy: p, fn: x.attempt, repeatable: repeatable(x.req), bodyOf: bodyOf}
	res := c.run(ctx)
	return res.value, res.err
}

func (x *exchange) attempt(ctx context.Context) (*http.Response, error) {
	resp, err := x.send(ctx, Endpoint(ctx))
	if err != nil {
		return nil, err
	}
	// After an upgrade the body is the connection itself, which outlives the call.
	if resp.Body != nil && resp.Body != http.NoBody && resp.StatusCode != http.StatusSwitchingProtocols {
		resp.Body = &responseBody{ReadCloser: resp.Body}
	}
	return resp, CheckResponse(resp)
}

func (x *exchange) send(ctx context.Context, endpoint string) (*http.Response, error) {
	var connected atomic.Bool
	req, err := x.prepare(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}), endpoint)
	if err != nil {
		return nil, Mark(err, Ignored)
	}
	resp, err := x.base.RoundTrip(req)
	if err != nil {
		// net/http exports no types for a stream reset, GOAWAY or a connection closed while idle.
		if connected.Load() && Classify(err) == Failure {
			err = Mark(err, Transient)
		}
		return nil, err
	}
	return resp, nil
}

func (x *exchange) prepare(ctx context.Context, endpoint string) (*http.Request, error) {
	req := x.req.Clone(ctx)
	req.Trailer = x.req.Trailer // the caller fills it in while the body is read
	if req.Header == nil {
		req.Header = http.Header{}
	}
	if deadline, ok := ctx.Deadline(); ok {
		left := time.Until(deadline).Milliseconds()
		if left <= 0 {
			return nil, errNoTimeLeft
		}
		req.Header.Set(TimeoutHeader, strconv.FormatInt(left, 10))
	}
	if RetriesDisabled(ctx) {
		req.Header.Set(NoRetryHeader, "1")
	}
	if x.reroute {
		if err := reroute(req, endpoint); err != nil {
			return nil, err
		}
	}
	var err error
	if hasBody(req) {
		req.Body, err = x.nextBody()
	}
	return req, err
}

func (x *exchange) nextBody() (io.ReadCloser, error) {
	if x.bodyTaken.CompareAndSwap(false, true) {
		return x.req.Body, nil
	}
	return x.req.GetBody()
}

func reroute(req *http.Request, endpoint string) error {
	to, err := url.Parse(endpoint)
	if err != nil || to.Host == "" || to.Path != "" && to.Path != "/" {
		return errors.New("resilience: for HTTP, each of Failover.Endpoints must be a scheme and a host, such as http://10.0.0.1:8080")
	}
	if req.Host == req.URL.Host {
		req.Host = ""
	}
	req.URL.Scheme, req.URL.Host = to.Scheme, to.Host
	return nil
}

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
