package faultproxy

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/chaos/chaos/faultproxy/internal/http1"
	"github.com/chaos/chaos/faultproxy/internal/socket"
)

const (
	connBufferSize = 8 << 10 // holds nearly every head in one read
	// An exchange that is neither held nor streaming is watched for a hang-up only once it is this old.
	watchDelay = 10 * time.Millisecond
)

// http1Caller serves the exchanges of one HTTP/1 connection, one after another.
type http1Caller struct {
	session   *session
	upstreams *upstreams
	to        destination
	reader    *bufio.Reader
	writer    http1.Writer
	watcher   *watcher
	idle      *idleWatcher
	body      []byte // reused for each body that comes with its head

	// Of the exchange under way.
	legacy, chunked, closing bool
	goingAway                bool // the response must say that the connection closes, whatever the upstream said
}

// serveHTTP serves the connection in whichever version the caller speaks. Forward proxies give no destination.
func (s *session) serveHTTP(to destination) {
	reader := bufio.NewReaderSize(s.conn, connBufferSize)
	if start, _ := reader.Peek(len("PRI ")); string(start) == "PRI " {
		s.serveHTTP2(reader, to)
		return
	}
	c := &http1Caller{
		session: s, upstreams: newUpstreams(s), to: to, watcher: newWatcher(s, reader), idle: newIdleWatcher(s),
		reader: reader, writer: http1.Writer{Writer: bufio.NewWriterSize(s.conn, connBufferSize)},
	}
	for reused := false; c.serveNext(reused); {
		reused = true
	}
}

// serveNext serves one exchange, and reports whether another may follow.
func (c *http1Caller) serveNext(reused bool) bool {
	s := c.session
	_, err := c.reader.Peek(1)
	c.idle.finish()
	if err != nil {
		s.cut(&ending{outcome: Completed, drop: dropLike(err)})
		return false
	}
	s.countExchanges(1)
	request, err := http1.ReadRequest(c.reader)
	if err != nil {
		c.reject(err, reused)
		return false
	}
	c.legacy, c.closing = request.Version == "HTTP/1.0", request.Close
	x := &exchange{ctx: s.ctx, session: s, upstreams: c.upstreams, caller: c, request: request, to: c.to}
	own, err := x.begin(HTTP, reused)
	if x.opensInterception() {
		c.intercept(x.to)
		return false
	}
	c.takeBody(x)
	defer c.watcher.finish()
	if own != nil {
		c.closing = c.closing || err != nil
		x.skipBody()
		_ = x.answer(own) // a failure shows again at the flush
		return c.conclude(x, x.end(err))
	}
	err = x.run()
	if err == nil && x.given.tunnel != nil {
		c.tunnel(x)
		return false
	}
	return c.conclude(x, x.end(err))
}

func (c *http1Caller) conclude(x *exchange, end *ending) (more bool) {
	s := c.session
	if err := c.flush(); err != nil {
		end = callerLeft(err)
	}
	more = end == endCompleted && !c.closing
	if !more {
		s.cut(end)
	}
	x.release(more)
	if more && x.stream != nil && !x.stream.await(s.ctx, uploadPatience) {
		s.cut(endCompleted)
	}
	s.settleExchanges(1)
	if s.ctx.Err() != nil {
		return false
	}
	c.watchUpstream(x)
	return true
}

// watchUpstream ties the caller's connection to the upstream's while both are idle. It does not after a fault,
// since the upstream has then been idle for longer than the caller, and would close sooner than it does in life.
func (c *http1Caller) watchUpstream(x *exchange) {
	c.upstreams.tied = nil
	if c.to.addr != "" && x.fetched != nil && !x.call.wasHit() {
		c.upstreams.tied = c.upstreams.soleIdle()
	}
	if c.upstreams.tied != nil {
		c.idle.start(c.upstreams.tied)
	}
}

// reject answers a request that could not be read, if the caller is still there.
func (c *http1Caller) reject(err error, reused bool) {
	s := c.session
	if !errors.Is(err, http1.ErrMalformed) {
		s.cut(callerLeft(err))
		return
	}
	call := &liveCall{Call: Call{Conn: s.id, Reused: reused, Protocol: HTTP, Start: time.Now()}}
	if s.proxy.config.Scope == nil {
		s.proxy.calls.begin(call)
	}
	c.closing = true
	x := &exchange{ctx: s.ctx, session: s, caller: c, call: call}
	_ = x.answer(refusal(http.StatusBadRequest, err)) // a failure shows again at the flush
	c.conclude(x, x.end(rejected(err)))
}

// takeBody arranges for the request body to be read, and for the caller to be watched after it.
func (c *http1Caller) takeBody(x *exchange) {
	if length := x.request.Length; length >= 0 && length <= int64(c.reader.Buffered()) {
		data, _ := c.reader.Peek(int(length))
		c.body = append(c.body[:0], data...)
		_, _ = c.reader.Discard(len(data))
		x.body = c.body
		x.took(x.body, true)
		c.watcher.start(watchDelay, nil)
		return
	}
	s, body := c.session, http1.NewBody(c.reader, x.request.Length)
	x.stream = newStreamedBody()
	c.watcher.start(0, func() {
		err := x.stream.fill(x, &body, func() Header { return Header(body.Trailer()) }, func() {
			if socket.Abandoned(s.socket, false) {
				s.cut(endHungUp)
			}
		})
		if _, broken := errors.AsType[net.Error](err); broken || errors.Is(err, io.ErrUnexpectedEOF) {
			s.cut(callerLeft(err))
		} else if err != nil {
			s.cut(rejected(fmt.Errorf("reading the request body: %w", err)))
		}
	})
}

// tunnel hands the connection over to a relay. The call lasts as long as that does.
func (c *http1Caller) tunnel(x *exchange) {
	s := c.session
	c.watcher.finish()
	x.call.update(x.digest.record)
	_ = c.flush() // the relay finds out if the caller has left
	s.countExchanges(-1)
	s.newRelay(x.call).start(socket.Buffered{Conn: s.conn, Reader: c.reader}, x.given.tunnel)
}

// intercept accepts a CONNECT, and serves what comes through it as if the caller had connected directly.
func (c *http1Caller) intercept(to destination) {
	const tlsHandshakeRecord = 0x16
	s := c.session
	c.writer.Text(connectionEstablished, "\r\n\r\n")
	_ = c.flush() // the read below finds out if the caller has left
	s.countExchanges(-1)
	s.conn = socket.Buffered{Conn: s.conn, Reader: c.reader}
	if first, err := c.reader.Peek(1); err == nil && first[0] == tlsHandshakeRecord {
		to.secure = true
		if err := s.handshake(to.addr, httpALPN...); err != nil {
			s.cut(endingOf(s.ctx, err))
			return
		}
	}
	s.serveHTTP(to)
}

func statusLine(r http1.Response) string {
	if r.Line != "" {
		return r.Line
	}
	return fmt.Sprintf("HTTP/1.1 %d %s", r.Status, http.StatusText(r.Status))
}

func (c *http1Caller) inform(r http1.Response) error {
	if !c.legacy {
		c.writer.Text(statusLine(r), "\r\n", r.Header, "\r\n")
	}
	return c.flush()
}

func (c *http1Caller) writeHead(r *response) {
	if c.goingAway && r.tunnel == nil && !r.Close {
		r.Header, r.Close = string(Header(r.Header).without("Connection", "Keep-Alive"))+"Connection: close\r\n", true
	}
	c.chunked, c.closing = r.Length == http1.Chunked, c.closing || r.Close
	c.writer.Text(statusLine(r.Response), "\r\n", r.Header)
	if r.Line == "" {
		c.writeFraming(r)
	}
	c.writer.Text("\r\n")
}

// writeFraming adds the headers that a response lacks if it did not come in HTTP/1.
func (c *http1Caller) writeFraming(r *response) {
	if c.chunked && c.legacy {
		c.chunked, c.closing = false, true
	}
	if c.chunked {
		c.writer.Text("Transfer-Encoding: chunked\r\n")
	} else if r.Length >= 0 && !http1.Bodiless("", r.Status) && Header(r.Header).Get("Content-Length") == "" {
		c.writer.Text(fmt.Sprintf("Content-Length: %d\r\n", r.Length))
	}
	if c.closing && !r.Close {
		c.writer.Text("Connection: close\r\n")
	} else if c.legacy && !c.closing {
		c.writer.Text("Connection: keep-alive\r\n")
	}
}

func (c *http1Caller) writeBody(data []byte) error { return c.writer.WriteBody(data, c.chunked) }

func (c *http1Caller) writeEnd(trailer Header) {
	if c.chunked {
		c.writer.EndChunks(string(trailer))
	}
}

func (c *http1Caller) flush() error   { return c.writer.Flush() }
func (c *http1Caller) showsEnd() bool { return c.chunked || c.closing }
func (c *http1Caller) goAway()        { c.goingAway = true }
func (c *http1Caller) watch()         { c.watcher.stalling() }
