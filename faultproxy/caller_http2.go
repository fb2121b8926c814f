package faultproxy

import (
	"bufio"
	"context"
	"sync/atomic"

	"github.com/chaos/chaos/faultproxy/internal/h2"
	"github.com/chaos/chaos/faultproxy/internal/http1"
)

// A goroutine that has served a stream waits for another, since growing a new one's stack costs as much as a whole
// exchange. This many on a connection outlast a burst.
const maxIdleWorkers = 32

// http2Server serves the streams of one caller's HTTP/2 connection.
type http2Server struct {
	session   *session
	conn      *h2.Conn
	upstreams *upstreams
	to        destination
	used      bool // it has carried a stream

	handOver    chan *http2Caller // to an idle worker
	idleWorkers atomic.Int32
}

func (s *session) serveHTTP2(reader *bufio.Reader, to destination) {
	server := &http2Server{session: s, upstreams: newUpstreams(s), to: to, handOver: make(chan *http2Caller)}
	defer close(server.handOver)
	server.conn = h2.NewServer(reader, callerWriter{s}, h2.Hooks{
		Request: server.accept, Keepalive: server.upstreams.passPing, Finished: s.settleExchanges,
	})
	server.upstreams.caller = server.conn
	s.spawn(server.conn.Send)
	_ = server.conn.Receive() // however it ends, the caller has left or the session has a reason of its own
	s.cut(endHungUp)
}

func (server *http2Server) accept(stream *h2.Stream, head h2.Head) {
	s := server.session
	s.countExchanges(1)
	c := &http2Caller{server: server, stream: stream, reused: server.used}
	server.used = true
	c.exchange = exchange{session: s, upstreams: server.upstreams, caller: c, to: server.to, request: http1.Request{
		Method: head.Method, Target: head.Path, Header: "Host: " + head.Authority + "\r\n" + head.Header, Length: head.Length,
	}}
	c.exchange.ctx, c.cancel = context.WithCancelCause(s.ctx)
	stream.OnReset = c.noteReset
	select {
	case server.handOver <- c:
	default:
		s.spawn(func() { server.work(c) })
	}
}

func (server *http2Server) work(c *http2Caller) {
	for c != nil {
		c.serve()
		c = nil
		idle := server.idleWorkers.Add(1)
		if idle <= maxIdleWorkers {
			c = <-server.handOver
		}
		server.idleWorkers.Add(-1)
	}
}

// goAway sends the notice and, unless it is only a first one, closes the connection after its last stream.
func (s *session) goAway(conn *h2.Conn, notice h2.GoAway) {
	conn.GoAway(notice)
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
