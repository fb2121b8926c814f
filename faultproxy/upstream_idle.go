package faultproxy

import (
	"errors"
	"os"
	"time"

	"github.com/chaos/chaos/faultproxy/internal/socket"
)

// idleWatcher passes on to an HTTP/1 caller that its upstream connection has closed between two exchanges.
type idleWatcher struct {
	session  *session
	timer    *time.Timer
	upstream *http1Upstream // nil unless it is watching
	stopped  chan struct{}

	idleSince time.Time
	busy      bool // the last pause between exchanges was shorter than watchDelay
}

func newIdleWatcher(s *session) *idleWatcher {
	w := &idleWatcher{session: s, stopped: make(chan struct{})}
	w.timer = time.AfterFunc(time.Hour, w.run)
	w.timer.Stop()
	return w
}

// start waits a little on a connection that carries calls back to back, which spares each the cost of a goroutine.
func (w *idleWatcher) start(upstream *http1Upstream) {
	w.upstream, w.idleSince = upstream, time.Now()
	if w.busy {
		w.timer.Reset(watchDelay)
	} else {
		w.timer.Reset(0)
	}
}

// finish takes the upstream's reader back.
func (w *idleWatcher) finish() {
	if w.upstream == nil {
		return
	}
	w.busy = time.Since(w.idleSince) < watchDelay
	pending := w.timer.Stop()
	if !pending {
		_ = w.upstream.conn.SetReadDeadline(socket.Past)
		<-w.stopped
		_ = w.upstream.conn.SetReadDeadline(time.Time{})
	}
	w.upstream = nil
}

func (w *idleWatcher) run() {
	defer func() { w.stopped <- struct{}{} }()
	s, reader := w.session, w.upstream.reader
	_, err := reader.Peek(1)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
	case s.faults().blackhole() != nil:
		s.spawn(func() { s.passOnClose(err) })
	case err == nil:
		// Some servers say 408 as they close.
		farewell, _ := reader.Peek(reader.Buffered())
		_, _ = s.conn.Write(farewell) // the connection ends either way
		s.cut(endCompleted)
	default:
		s.cut(upstreamBroke(err))
	}
}

// passOnClose ends the caller's connection as the upstream ended its own, once the network lets the news through
// and no exchange is under way.
func (s *session) passOnClose(err error) {
	if s.awaitNetwork() == nil {
		s.retire(upstreamBroke(err))
	}
}
