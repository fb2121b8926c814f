package faultproxy

import (
	"bufio"
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/chaos/chaos/faultproxy/internal/socket"
)

// A caller that half-closes does so as it finishes its request. A FIN that comes later, while a fault keeps it
// waiting, is a hang-up even if the socket is still open, as that of a port forwarder in between would be.
const halfCloseWindow = 200 * time.Millisecond

// watcher notices when a caller hangs up while the proxy has no other reason to read from it.
type watcher struct {
	session *session
	reader  *bufio.Reader
	timer   *time.Timer
	first   func() // reads the rest of the request before watching begins
	armed   bool
	stalled atomic.Bool
	stop    chan struct{}
	stopped chan struct{}
}

func newWatcher(s *session, reader *bufio.Reader) *watcher {
	w := &watcher{session: s, reader: reader, stop: make(chan struct{}), stopped: make(chan struct{})}
	w.timer = time.AfterFunc(time.Hour, w.run)
	w.timer.Stop()
	return w
}

// start lends the reader to another goroutine after a delay, which spares quick exchanges the cost of one.
func (w *watcher) start(delay time.Duration, first func()) {
	w.first, w.armed = first, true
	w.stalled.Store(false)
	w.timer.Reset(delay)
}

// stalling says that the proxy is about to keep the caller waiting, and skips what is left of the delay.
func (w *watcher) stalling() {
	w.stalled.Store(true)
	pending := w.timer.Stop()
	if pending {
		w.timer.Reset(0)
	}
}

// finish takes the reader back.
func (w *watcher) finish() {
	pending := w.timer.Stop()
	if w.armed && !pending {
		close(w.stop)
		_ = w.session.socket.SetReadDeadline(socket.Past)
		<-w.stopped
		w.stop = make(chan struct{})
		w.session.resumeReads()
	}
	w.armed = false
}

func (w *watcher) run() {
	defer func() { w.stopped <- struct{}{} }()
	if w.first != nil {
		w.first()
	}
	began := time.Now()
	var err error
	for err == nil {
		_, err = w.reader.Peek(w.reader.Buffered() + 1)
	}
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
	case errors.Is(err, io.EOF) && w.stalled.Load() && time.Since(began) > halfCloseWindow:
		w.session.cut(endHungUp)
	case errors.Is(err, io.EOF), errors.Is(err, bufio.ErrBufferFull):
		if w.session.awaitDeparture(errors.Is(err, io.EOF), w.stop) {
			w.session.cut(endHungUp)
		}
	default:
		w.session.cut(callerLeft(err))
	}
}
