package faultproxy

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"

	"golang.org/x/net/http2"

	"github.com/chaos/chaos/faultproxy/internal/h2"
	"github.com/chaos/chaos/faultproxy/internal/http1"
)

// http2Upstream is an HTTP/2 connection to an upstream. What ends it is passed on to an HTTP/2 caller.
type http2Upstream struct {
	key  upstreamKey
	conn *h2.Conn
}

func newHTTP2Upstream(pool *upstreams, key upstreamKey, conn net.Conn) *http2Upstream {
	return &http2Upstream{key, h2.NewClient(bufio.NewReaderSize(conn, connBufferSize), conn, h2.Hooks{GoAway: pool.passOnGoAway})}
}

func (u *http2Upstream) start(pool *upstreams, conn net.Conn) {
	s := pool.session
	s.spawn(func() {
		u.conn.Send()
		s.discard(conn)
	})
	s.spawn(func() {
		err := u.conn.Receive()
		s.discard(conn)
		if !errors.Is(err, net.ErrClosed) && pool.caller != nil {
			s.passOnClose(err)
		}
	})
}

// passOnGoAway waits for the write, so that the notice reaches the caller before the answers that followed it.
func (u *upstreams) passOnGoAway(notice h2.GoAway) {
	if u.caller != nil {
		u.session.goAway(u.caller, notice)
	}
}

// open sends the request's head. It returns nil if the connection takes no more streams.
func (u *http2Upstream) open(x *exchange) *h2.Stream {
	head := h2.Head{
		Method: x.request.Method, Scheme: httpScheme(x.to.secure), Authority: x.host, Path: x.request.Target,
		Header: x.request.Header, End: x.request.Length == 0,
	}
	if x.awaitsContinueInHTTP1() {
		head.Header = string(Header(head.Header).without("Expect"))
	}
	return u.conn.Open(head)
}

// awaitsContinueInHTTP1 tells that the proxy must say 100 Continue itself, since many servers never do in HTTP/2.
func (x *exchange) awaitsContinueInHTTP1() bool {
	return x.call.Protocol == HTTP && x.call.Header.Get("Expect") != ""
}

// http2Call is one stream to an upstream. Once it has been answered it is also the response's body.
type http2Call struct {
	*h2.Stream
	ctx      context.Context
	unwatch  func() bool
	response response
}

func roundTripHTTP2(x *exchange, stream *h2.Stream) (*response, error) {
	x.noteForwarded()
	c := &http2Call{Stream: stream, ctx: x.ctx}
	c.unwatch = context.AfterFunc(x.ctx, c.abort)
	c.sendBody(x)
	head, err := c.ReadHead()
	for err == nil && head.Status < http.StatusOK {
		_ = x.caller.inform(http1.Response{Status: head.Status, Header: head.Header}) // a failure shows again with the final response
		head, err = c.ReadHead()
	}
	if err != nil {
		c.release(false)
		return nil, streamBroke(err)
	}
	if x.call.Protocol == HTTP && Header(head.Header).Get("Trailer") != "" {
		// HTTP/1 has trailers only after chunks.
		head.Header, head.Length = string(Header(head.Header).without("Content-Length")), http1.Chunked
	}
	c.response = response{Response: http1.Response{Status: head.Status, Header: head.Header, Length: head.Length}, body: c}
	return &c.response, nil
}

// sendBody reports no failure, since reading the response does.
func (c *http2Call) sendBody(x *exchange) {
	if x.stream == nil {
		_ = c.WriteData(x.body, true)
		return
	}
	if x.awaitsContinueInHTTP1() {
		_ = x.caller.inform(http1.Response{Status: http.StatusContinue})
	}
	x.session.spawn(func() {
		if err := c.upload(x.stream); err != nil {
			_ = x.stream.Close()
		}
	})
}

func (c *http2Call) upload(body *streamedBody) error {
	buffer := copyBuffers.Get().(*copyBuffer)
	defer copyBuffers.Put(buffer)
	for {
		n, err := body.Read(buffer[:])
		switch {
		case errors.Is(err, io.EOF) && body.trailer != "":
			return c.WriteTrailer(string(body.trailer))
		case errors.Is(err, io.EOF):
			return c.WriteData(nil, true)
		case err == nil:
			err = c.WriteData(buffer[:n], false)
		}
		if err != nil {
			return err
		}
	}
}

func (c *http2Call) Read(p []byte) (int, error) {
	n, err := c.Stream.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, streamBroke(err)
	}
	return n, err
}

// abort gives the upstream the code with which the caller reset its stream, if it did.
func (c *http2Call) abort() {
	c.Close(endingOf(c.ctx, context.Canceled).resetCodeOr(http2.ErrCodeCancel))
}

func (c *http2Call) release(bool) {
	c.unwatch()
	c.abort()
}

// streamBroke passes on the loss of a stream as that, and the loss of the connection as that.
func streamBroke(err error) *ending {
	end := upstreamBroke(err)
	if reset, isReset := errors.AsType[http2.StreamError](err); isReset {
		end.resetCode = &reset.Code
	} else {
		end.streamOnly = errors.Is(err, h2.ErrClosed)
	}
	return end
}
