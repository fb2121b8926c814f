package faultproxy

import (
	"context"

	"golang.org/x/net/http2"

	"github.com/chaos/chaos/faultproxy/internal/h2"
	"github.com/chaos/chaos/faultproxy/internal/http1"
)

// http2Caller serves the exchange of one HTTP/2 stream.
type http2Caller struct {
	server   *http2Server
	stream   *h2.Stream
	exchange exchange
	cancel   context.CancelCauseFunc
	reused   bool

	// What is yet to be sent. It waits for a flush, since its last frame may also have to end the stream.
	head    *response
	body    []byte
	trailer Header
}

func (c *http2Caller) serve() {
	x := &c.exchange
	defer c.cancel(nil)
	protocol := HTTP2
	if isGRPC(Header(x.request.Header).Get("Content-Type")) {
		protocol = GRPC
	}
	own, err := x.begin(protocol, c.reused)
	c.takeBody(x)
	if own != nil {
		_ = x.answer(own) // nothing is left to do if the caller has gone
	} else {
		err = x.run()
	}
	end := x.end(err)
	x.release(false)
	if end == endCompleted || own != nil {
		_ = c.send(true)                // nothing is left to do if the caller has gone
		c.stream.Close(http2.ErrCodeNo) // which asks it to stop, if it is still sending
		return
	}
	_ = c.flush() // what came before the break should arrive
	if !end.streamOnly {
		c.server.conn.Drain()
		x.session.cut(end)
	}
	c.stream.Close(end.resetCodeOr(http2.ErrCodeInternal))
}

func (c *http2Caller) takeBody(x *exchange) {
	if x.request.Length == 0 {
		return
	}
	if body, whole := c.stream.ReadWhole(connBufferSize); whole {
		x.body = body
		x.took(body, true)
		return
	}
	x.stream = newStreamedBody()
	// A failure here is the stream's, and its context tells of that.
	x.session.spawn(func() { _ = x.stream.fill(x, c.stream, func() Header { return Header(c.stream.Trailer()) }, func() {}) })
}

func (c *http2Caller) noteReset(code http2.ErrCode) {
	c.cancel(&ending{outcome: HungUp, drop: Close, streamOnly: true, resetCode: &code})
}

func (c *http2Caller) inform(r http1.Response) error {
	return c.stream.WriteHead(h2.Head{Status: r.Status, Header: r.Header})
}

func (c *http2Caller) writeHead(r *response) {
	if end := c.server.session.retiring.Load(); end != nil && end.by != nil {
		c.goAway() // a fault wants the caller to connect again
	}
	if r.Line != "" && r.Length == http1.Chunked {
		r.Header = string(Header(r.Header).without("Content-Length")) // HTTP/1 went by the chunks
	}
	c.head = r
}

func (c *http2Caller) writeBody(data []byte) error {
	c.body = append(c.body, data...)
	return nil
}

func (c *http2Caller) writeEnd(trailer Header) { c.trailer = trailer }
func (c *http2Caller) flush() error            { return c.send(false) }

func (c *http2Caller) send(end bool) error {
	head, body := c.head, c.body
	c.head, c.body = nil, c.body[:0]
	hasTrailer := end && c.trailer != ""
	if head != nil {
		// A failure shows again below.
		_ = c.stream.WriteHead(h2.Head{Status: head.Status, Header: head.Header, End: end && len(body) == 0 && !hasTrailer})
	}
	err := c.stream.WriteData(body, end && !hasTrailer)
	if hasTrailer {
		return c.stream.WriteTrailer(string(c.trailer))
	}
	return err
}

func (c *http2Caller) showsEnd() bool { return true }
func (c *http2Caller) goAway()        { c.server.session.goAway(c.server.conn, h2.GoAway{}) }
func (c *http2Caller) watch()         {}
