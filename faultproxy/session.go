package faultproxy

import (
	"cmp"
	"context"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chaos/chaos/faultproxy/internal/socket"
)

const (
	// How long a caller gets to answer our FIN with its own: ample for a round trip, and no burden on Close.
	lingerTime = time.Second
	// A reset that comes sooner after accepting can make the caller's connect fail, which is another fault altogether.
	settleTime = 10 * time.Millisecond
	// How often to ask whether a caller that cannot be read is still there. It bounds how late a hang-up is noted.
	pollInterval = 20 * time.Millisecond
)

// session is one connection from a caller, with the goroutines and upstream connections that serve it.
// The last goroutine to leave closes it.
type session struct {
	proxy        *Proxy
	id           uint64
	socket       net.Conn // as accepted
	conn         net.Conn // the same, under TLS once that is set up
	accepted     time.Time
	ctx          context.Context
	cancel       context.CancelCauseFunc
	call         *liveCall     // on TCP, or once HTTP has turned into a tunnel
	conversation *conversation // with a database
	relay        atomic.Pointer[relay]
	secured      atomic.Pointer[string]   // the host that the caller asked for, once TLS is set up
	retiring     atomic.Pointer[ending]   // how it is to end once no exchange is under way
	silence      atomic.Pointer[faultSet] // once it has gone silent, these take the place of the proxy's faults
	// sawCertificate is set once the caller has been sent a sound certificate.
	sawCertificate bool

	mu        sync.Mutex
	workers   int
	exchanges int
	upstreams []net.Conn
}

func newSession(p *Proxy, id uint64, conn net.Conn) *session {
	s := &session{proxy: p, id: id, socket: conn, conn: conn, accepted: time.Now(), workers: 1}
	s.ctx, s.cancel = context.WithCancelCause(context.Background())
	return s
}

// enter counts in one more goroutine, unless the session is over.
func (s *session) enter() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.workers == 0 {
		return false
	}
	s.workers++
	return true
}

func (s *session) spawn(work func()) {
	entered := s.enter()
	if entered {
		go func() {
			defer s.leave()
			work()
		}()
	}
}

func (s *session) leave() {
	s.mu.Lock()
	s.workers--
	last := s.workers == 0
	s.mu.Unlock()
	if last {
		s.close()
	}
}

func (s *session) close() {
	defer s.proxy.forget(s)
	s.notePinning()
	s.cut(endCompleted)
	end := endingOf(s.ctx, s.ctx.Err())
	if s.call != nil {
		s.call.end(end)
	}
	if s.conversation != nil {
		s.conversation.endOpenCalls(end)
	}
	if end.drop == Reset {
		time.Sleep(settleTime - time.Since(s.accepted))
		socket.Reset(s.socket)
		return
	}
	if end.outcome == Completed {
		_ = s.socket.SetDeadline(time.Now().Add(lingerTime))
		socket.Linger(s.conn)
		return
	}
	// Nothing more may be written: no late HTTP/2 frame, and no TLS close_notify to say that nothing is missing.
	_ = s.socket.SetReadDeadline(time.Now().Add(lingerTime))
	socket.Linger(s.socket)
}

// cut ends the session for the given reason, unless it has one already, and wakes all its goroutines.
func (s *session) cut(end *ending) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return
	}
	s.cancel(end)
	socket.Interrupt(s.socket)
	for _, upstream := range s.upstreams {
		if end.drop == Reset {
			socket.Reset(upstream)
		} else {
			socket.Close(upstream)
		}
	}
	s.upstreams = nil
}

// adopt makes an upstream connection end with the session.
func (s *session) adopt(upstream net.Conn) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		socket.Close(upstream)
		return s.ctx.Err()
	}
	s.upstreams = append(s.upstreams, upstream)
	return nil
}

// discard closes an adopted connection.
func (s *session) discard(upstream net.Conn) {
	s.mu.Lock()
	s.upstreams = slices.DeleteFunc(s.upstreams, func(c net.Conn) bool { return c == upstream })
	s.mu.Unlock()
	socket.Close(upstream)
}

// resumeReads undoes a read deadline that was set to interrupt a reader, but not that of cut.
func (s *session) resumeReads() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() == nil {
		_ = s.socket.SetReadDeadline(time.Time{})
	}
}

// countExchanges keeps count of the exchanges under way.
func (s *session) countExchanges(change int) {
	s.noteTrust()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.exchanges += change
}

// finishExchanges counts some out. If a retiring session has none left, it returns its ending.
func (s *session) finishExchanges(n int) *ending {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.exchanges -= n
	if s.exchanges > 0 {
		return nil
	}
	return s.retiring.Load()
}

// settleExchanges is finishExchanges for when nothing is left to flush, so that the session can end there and then.
func (s *session) settleExchanges(n int) {
	end := s.finishExchanges(n)
	if end != nil {
		s.cut(end)
	}
}

// retire ends the session as soon as no exchange is under way.
func (s *session) retire(end *ending) {
	s.retiring.CompareAndSwap(nil, end)
	s.settleExchanges(0)
}

// faults are those that act on this connection.
func (s *session) faults() *faultSet { return cmp.Or(s.silence.Load(), s.proxy.faults.Load()) }

// awaitDeparture returns true once a caller that cannot be read any further has left, or false if stop is closed first.
func (s *session) awaitDeparture(sawEOF bool, stop <-chan struct{}) bool {
	// A close sends its FIN a moment before it gives up the socket, so the first polls come quickly.
	for pause := pollInterval / 32; !socket.Abandoned(s.socket, sawEOF); pause = min(2*pause, pollInterval) {
		select {
		case <-time.After(pause):
		case <-stop:
			return false
		case <-s.ctx.Done():
			return false
		}
	}
	return true
}
