package resilience

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"
)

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
	var trip progress
	req, err := x.prepare(trip.trace(ctx), endpoint)
	if err != nil {
		return nil, Mark(err, Ignored)
	}
	if hasBody(req) && req.GetBody == nil {
		req.Body = upload{req.Body, &trip}
	}
	resp, err := x.base.RoundTrip(req)
	if err != nil {
		return nil, trip.blame(err, x.base)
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
	wasTaken := x.bodyTaken.Swap(true)
	if !wasTaken {
		return x.req.Body, nil
	}
	return x.req.GetBody()
}

func reroute(req *http.Request, endpoint string) error {
	to, err := url.Parse(endpoint)
	if err != nil || to.Host == "" || to.User != nil || to.Path != "" && to.Path != "/" {
		return errors.New("resilience: for HTTP, each of Failover.Endpoints must be a scheme and a host, such as http://10.0.0.1:8080")
	}
	if req.Host == req.URL.Host {
		req.Host = ""
	}
	req.URL.Scheme, req.URL.Host = to.Scheme, to.Host
	return nil
}
