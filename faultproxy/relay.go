package faultproxy

import (
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// relay carries raw bytes both ways: a TCP connection, or an HTTP one that has become a tunnel.
type relay struct {
	session  *session
	call     *liveCall
	up, down pump
	open     atomic.Int32 // directions that have not finished

	gone     chan struct{} // closed when the caller has left
	goneOnce sync.Once
}

func (s *session) serveTCP() { s.relayTCP(s.proxy.upstream, s.proxy.serverTLS != nil) }

func (s *session) relayTCP(to destination, servesTLS bool) {
	s.call = &liveCall{Call: Call{Conn: s.id, Protocol: TCP, Start: s.accepted}}
	s.proxy.calls.begin(s.call)
	if servesTLS {
		if err := s.handshake(""); err != nil {
			s.cut(endingOf(s.ctx, err))
			return
		}
	}
	r := s.newRelay(s.call)
	upstream, err := s.dial(s.ctx, to, "")
	if err != nil {
		end := unreachable(err)
		if s.proxy.config.CloseOnUnreachable {
			end.drop = Close
		}
		s.cut(end)
		return
	}
	s.call.update(func(c *Call) { c.Forwarded = time.Now() })
	r.start(s.conn, upstream)
}

// newRelay makes call last as long as the session, and shows the connection to the faults in force.
func (s *session) newRelay(call *liveCall) *relay {
	r := &relay{session: s, call: call, gone: make(chan struct{})}
	r.open.Store(2)
	r.up.init(r, Upstream)
	r.down.init(r, Downstream)
	s.call = call
	s.relay.Store(r)
	for _, f := range s.proxy.faults.Load().faults {
		if !f.covers(Upstream) && !f.covers(Downstream) {
			continue
		}
		call.pickedBy(f) // now, so that connections draw in the order in which they came
		for _, e := range f.effects {
			if visit := e.visitor(f); visit != nil {
				visit(s)
			}
		}
	}
	return r
}

// start returns at once. The pumps get new goroutines, whose stacks have not been grown by dialling.
func (r *relay) start(caller, upstream net.Conn) {
	r.up.target, r.down.target = upstream, caller
	r.session.spawn(func() { r.watchCaller(r.up.run(caller)) })
	r.session.spawn(func() { _ = r.down.run(upstream) })
}

// watchCaller follows a caller that has sent its FIN, since it may be waiting for a reply or may have left.
// That matters only while there are faults to keep it waiting.
func (r *relay) watchCaller(readErr error) {
	s := r.session
	for dropLike(readErr) == Close {
		set := s.faults()
		if len(set.faults) > 0 && s.awaitDeparture(true, set.replaced) {
			r.callerLeft()
			return
		}
		select {
		case <-set.replaced:
		case <-s.ctx.Done():
			return
		}
	}
}

func (r *relay) callerLeft() {
	r.call.endIfHeld(endHungUp)
	r.goneOnce.Do(func() { close(r.gone) })
}

var errClosedWhileHeld = errors.New("the upstream closed the connection while a fault held the caller's bytes")

func (r *relay) directionDone() {
	open := r.open.Add(-1)
	if open == 0 {
		r.session.cut(endCompleted)
	}
}

// pickedRelays adapts a visit for the relays that f picks to one for all sessions.
func pickedRelays(f *activeFault, visit func(r *relay, seed uint64)) func(*session) {
	return func(s *session) {
		if r := s.relay.Load(); r != nil {
			seed, picked := r.call.pickedBy(f)
			if picked {
				visit(r, seed)
			}
		}
	}
}
