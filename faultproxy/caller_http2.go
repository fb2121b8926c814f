package faultproxy

import (
	"bufio"
	"context"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/http2"

	"github.com/chaos/chaos/faultproxy/internal/frames"
	"github.com/chaos/chaos/faultproxy/internal/http1"
)

// With these limits, held streams neither starve the others nor make a caller queue, which would pass for a bulkhead.
var serverLimits = &http.HTTP2Config{MaxConcurrentStreams: 10_000, MaxReceiveBufferPerStream: 256 << 10, MaxReceiveBufferPerConnection: 4<<20 - 1}

// priorKnowledge is HTTP/2 with no TLS and no upgrade. The proxy deals with TLS before net/http sees a connection.
func priorKnowledge() *http.Protocols {
	protocols := new(http.Protocols)
	protocols.SetUnencryptedHTTP2(true)
	return protocols
}

func (s *session) serveHTTP2(reader *bufio.Reader, to destination) {
	upstreams := &upstreams{session: s}
	upstreams.frames = frames.NewServer(reader, callerWriter{s}, frames.ServerHooks{CountStreams: s.settleExchanges, Keepalive: upstreams.passPing})
	var used atomic.Bool
	server := &http.Server{
		Protocols:                    priorKnowledge(),
		HTTP2:                        serverLimits,
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     log.New(io.Discard, "", 0),
		BaseContext:                  func(net.Listener) context.Context { return s.ctx },
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			entered := s.enter()
			if entered {
				defer s.leave()
				s.serveStream(w, r, &exchange{ctx: r.Context(), session: s, upstreams: upstreams, to: to}, used.Swap(true))
			}
		}),
	}
	conn := &lentConn{Conn: s.conn, frames: upstreams.frames, returned: make(chan struct{})}
	defer context.AfterFunc(s.ctx, func() { _ = conn.Close() })()
	_ = server.Serve(&soleListener{conn: conn}) // returns when the server is done with the connection
	s.cut(endHungUp)
}

func (s *session) serveStream(w http.ResponseWriter, r *http.Request, x *exchange, reused bool) {
	conn := x.upstreams.frames
	id, refused := conn.Stream(r.Header)
	if refused {
		conn.SetResetCode(id, http2.ErrCodeRefusedStream)
		panic(http.ErrAbortHandler)
	}
	// The stream is counted too, but a caller's reset closes it before its record has ended.
	s.countExchanges(1)
	defer s.settleExchanges(-1)
	x.caller, x.request = &http2Caller{s, conn, w}, requestOf(r)
	protocol := HTTP2
	if isGRPC(r.Header.Get("Content-Type")) {
		protocol = GRPC
	}
	own, err := x.begin(protocol, reused)
	if r.ContentLength != 0 {
		x.stream = newStreamedBody()
		// A failure here is the stream's, and its context tells of that.
		s.spawn(func() { _ = x.stream.fill(x, r.Body, func() Header { return headerOf(r.Trailer) }, func() {}) })
	}
	if own != nil {
		_ = x.answer(own) // nothing is left to do if the caller has gone
	} else {
		err = x.run()
	}
	end := x.end(err)
	x.release(false)
	if end == endCompleted || own != nil {
		return
	}
	if x.given != nil {
		_ = x.caller.flush() // what came before the break should arrive
	}
	if !end.streamOnly {
		s.cut(end)
	}
	if end.resetCode != nil {
		conn.SetResetCode(id, *end.resetCode)
	}
	panic(http.ErrAbortHandler) // the way to have net/http reset a stream
}

// goAway sends the notice and, unless it is only a first one, closes the connection after its last stream.
func (s *session) goAway(conn *frames.Server, notice frames.GoAway) {
	_ = conn.GoAway(notice) // net/http finds out if the caller has left
	if !notice.Advance {
		s.retire(endCompleted)
	}
}

// callerWriter writes nothing while the connection is blackholed, not even the answer to a PING.
type callerWriter struct{ session *session }

func (w callerWriter) Write(p []byte) (int, error) {
	if err := w.session.awaitNetwork(); err != nil {
		return 0, err
	}
	return w.session.conn.Write(p)
}

func requestOf(r *http.Request) http1.Request {
	// An HTTP/1 upstream goes by this header, so it must agree with the frames.
	if _, declared := r.Header["Content-Length"]; declared {
		r.Header.Set("Content-Length", strconv.FormatInt(r.ContentLength, 10))
	}
	header := "Host: " + Header(r.Host) + "\r\n" + headerOf(r.Header)
	if len(r.Trailer) > 0 {
		header += announce(r.Trailer)
	}
	return http1.Request{Method: r.Method, Target: r.RequestURI, Version: r.Proto, Header: string(header), Length: r.ContentLength}
}

// http2Caller is one stream.
type http2Caller struct {
	session *session
	conn    *frames.Server
	w       http.ResponseWriter
}

func (c *http2Caller) inform(r http1.Response) error {
	// net/http sends 100 Continue itself, when the body is first read.
	if r.Status != http.StatusContinue {
		maps.Copy(c.w.Header(), Header(r.Header).endToEnd().toHTTP())
		c.w.WriteHeader(r.Status)
		clear(c.w.Header())
	}
	return nil
}

func (c *http2Caller) writeHead(r *response) {
	header := c.w.Header()
	// A nil entry keeps net/http from adding its own.
	header["Date"], header["Content-Type"], header["Content-Length"] = nil, nil, nil
	maps.Copy(header, Header(r.Header).endToEnd().toHTTP())
	if end := c.session.retiring.Load(); end != nil && end.by != nil {
		c.goAway() // a fault wants the caller to connect again
	}
	c.w.WriteHeader(r.Status)
}

func (c *http2Caller) writeBody(data []byte) error {
	_, err := c.w.Write(data)
	return err
}

func (c *http2Caller) writeEnd(trailer Header) {
	for name, values := range trailer.toHTTP() {
		c.w.Header()[http.TrailerPrefix+name] = values
	}
}

func (c *http2Caller) flush() error   { return http.NewResponseController(c.w).Flush() }
func (c *http2Caller) showsEnd() bool { return true }
func (c *http2Caller) goAway()        { c.session.goAway(c.conn, frames.GoAway{}) }
func (c *http2Caller) watch()         {}

// lentConn is a connection that net/http uses, but whose deadlines and end are the session's to decide.
type lentConn struct {
	net.Conn
	frames   *frames.Server
	returned chan struct{}
	once     sync.Once
}

func (c *lentConn) Read(p []byte) (int, error)       { return c.frames.Read(p) }
func (c *lentConn) Write(p []byte) (int, error)      { return c.frames.Write(p) }
func (c *lentConn) SetDeadline(time.Time) error      { return nil }
func (c *lentConn) SetReadDeadline(time.Time) error  { return nil }
func (c *lentConn) SetWriteDeadline(time.Time) error { return nil }

func (c *lentConn) Close() error {
	c.once.Do(func() { close(c.returned) })
	return nil
}

// soleListener hands out one connection, and closes when that does.
type soleListener struct {
	conn     *lentConn
	accepted bool
}

func (l *soleListener) Accept() (net.Conn, error) {
	if l.accepted {
		<-l.conn.returned
		return nil, net.ErrClosed
	}
	l.accepted = true
	return l.conn, nil
}

func (l *soleListener) Addr() net.Addr { return l.conn.LocalAddr() }
func (l *soleListener) Close() error   { return nil }
