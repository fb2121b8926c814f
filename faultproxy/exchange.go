package faultproxy

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/chaos/chaos/faultproxy/internal/http1"
)

const (
	// How long to wait for the rest of a request that is answered without it. A gRPC stream may have no end to wait for.
	uploadPatience = time.Second
	streamPatience = 20 * time.Millisecond
	// How long an upstream gets to finish a response that a fault has replaced.
	discardPatience = 100 * time.Millisecond
)

// caller is the side of an exchange that made the request, in HTTP/1 or HTTP/2. What it is given
// may stay in a buffer until flush.
type caller interface {
	// inform passes on a 1xx response.
	inform(http1.Response) error
	writeHead(*response)
	writeBody([]byte) error
	writeEnd(trailer Header)
	flush() error
	// showsEnd reports whether the caller learns of the response's end apart from its last byte.
	showsEnd() bool
	// goAway tells the caller, no later than with the response, to use the connection no further.
	goAway()
	// watch makes sure that a hang-up is noticed from now on.
	watch()
}

// exchange is one HTTP request and its response.
type exchange struct {
	ctx       context.Context
	session   *session
	upstreams *upstreams
	caller    caller
	call      *liveCall
	flow      flow

	request http1.Request // as it goes upstream
	host    string        // likewise
	to      destination
	refused bool          // it has nowhere to go
	body    []byte        // if it all came with the head
	stream  *streamedBody // if not
	digest  digest

	fetched *response // from the upstream, until released
	given   *response // to the caller
	sent    int64
}

// begin routes the request and starts its record. It returns the proxy's own answer, if the request is to go no further.
func (x *exchange) begin(protocol Protocol, reused bool) (own *response, err error) {
	p, header := x.session.proxy, Header(x.request.Header)
	x.call = &liveCall{Call: Call{
		Conn: x.session.id, Reused: reused, Protocol: protocol, Start: time.Now(),
		Method: x.request.Method, Host: header.Get("Host"), Path: x.request.Target, Header: header,
	}}
	x.flow = flow{ctx: x.ctx, session: x.session, call: x.call, sink: x, ready: x.call.Start}
	err = x.route()
	if err != nil {
		own, err, x.refused = refusal(http.StatusForbidden, err), rejected(err), true
	} else if p.config.CORS && isPreflight(x.call) {
		return preflightResponse(header), nil
	}
	x.digest.markers.Prefix, x.digest.keep = p.marker, p.config.KeepContent
	for _, part := range [...]string{x.call.Path, string(header)} {
		x.digest.markers.ScanString(part)
		x.call.Markers = x.digest.markers.Flush()
	}
	if p.config.Scope.Matches(&x.call.Call) && !x.opensInterception() {
		p.calls.begin(x.call)
	}
	return own, err
}

// took notes bytes of the request body.
func (x *exchange) took(data []byte, last bool) {
	x.call.bytesUp.Add(int64(len(data)))
	x.digest.add(data, last)
}

// run takes the exchange up to, but not including, the flush of its last bytes.
func (x *exchange) run() error {
	answer, err := x.obtain()
	if fault, ok := errors.AsType[injected](err); ok {
		if fault.sliced && x.call.Protocol != GRPC {
			return x.answerInPieces(fault.response(false))
		}
		return x.answer(fault.response(x.call.Protocol == GRPC))
	}
	if err != nil {
		return err
	}
	return x.deliver(answer)
}

// obtain gets the upstream's response, unless a fault comes between.
func (x *exchange) obtain() (answer *response, err error) {
	if err := x.flow.strike(AtRequest); err != nil {
		x.skipBody()
		return nil, err
	}
	x.fetched, err = x.fetch()
	if err != nil {
		return nil, x.afterBlackhole(err)
	}
	x.keepInside(x.fetched)
	x.flow.ready = time.Now()
	x.call.update(func(c *Call) { c.Answered, c.UpstreamStatus = x.flow.ready, x.fetched.Status })
	x.noteUpstreamCode(Header(x.fetched.Header))
	if err := x.flow.strike(AtResponse); err != nil {
		x.skipResponse()
		return nil, err
	}
	return x.fetched, nil
}

// afterBlackhole keeps the end of the upstream's answer from the caller for as long as the network is dead.
func (x *exchange) afterBlackhole(err error) error {
	if x.ctx.Err() != nil {
		return err
	}
	return cmp.Or(x.flow.strike(""), err)
}

func (x *exchange) fetch() (*response, error) {
	if x.session.proxy.stubs != nil {
		return x.askStub()
	}
	return x.upstreams.roundTrip(x)
}

func (x *exchange) noteForwarded() { x.call.update(func(c *Call) { c.Forwarded = time.Now() }) }

func (x *exchange) noteUpstreamCode(h Header) {
	if x.call.Protocol == GRPC {
		if code := grpcCode(h); code != "" {
			x.call.update(func(c *Call) { c.UpstreamGRPC = code })
		}
	}
}

// skipBody takes a request body that no upstream will see, so that the record has its hash and the connection can go on.
func (x *exchange) skipBody() {
	if x.stream == nil || x.ctx.Err() != nil {
		return
	}
	_ = x.stream.Close()
	if strings.EqualFold(x.call.Header.Get("Expect"), "100-continue") {
		_ = x.caller.inform(http1.Response{Status: http.StatusContinue}) // a failure shows again with the answer
	}
	if x.call.Protocol != GRPC {
		x.stream.await(x.ctx, uploadPatience)
	}
}

// skipResponse lets the upstream finish a response that the caller will not get.
func (x *exchange) skipResponse() {
	body := x.fetched.body
	timer := time.AfterFunc(discardPatience, body.abort)
	if _, err := io.Copy(io.Discard, body); err == nil {
		x.noteUpstreamCode(Header(body.Trailer()))
	}
	pending := timer.Stop()
	if !pending {
		body.abort() // again, to be sure that it is done before the connection could be reused
	}
}

// end closes the record. It comes before the last flush, so a caller that has its answer finds the call ended.
func (x *exchange) end(err error) *ending {
	how := endingOf(x.ctx, err)
	if x.stream != nil && how.outcome != HungUp {
		x.stream.await(x.ctx, streamPatience) // a quick answer can overtake the body
	}
	x.call.update(x.digest.record)
	x.call.end(how)
	return how
}

// release frees the upstream's side. With wait, the rest of the request reaches it first.
func (x *exchange) release(wait bool) {
	if x.fetched != nil {
		x.fetched.body.release(wait)
	}
	if x.stream != nil {
		_ = x.stream.Close()
	}
}
