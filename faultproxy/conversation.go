package faultproxy

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chaos/chaos/faultproxy/internal/socket"
	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// conversation is a session with a database, as its protocol sees it. It implements [wire.Conn].
type conversation struct {
	session  *session
	protocol *wire.Protocol

	caller, upstream  peer
	requests, replies *wire.Pipe
	watcher           *watcher       // made when a call first waits
	replying          *statementCall // whose reply is being written, if a fault may act on it

	helpers    sync.WaitGroup
	halfClosed atomic.Bool // by the caller

	mu   sync.Mutex
	open map[*statementCall]struct{}
	used bool // it has carried a call
}

// peer is one side of a conversation. Its errors are endings that tell which side failed.
type peer struct {
	conn   net.Conn
	failed func(error) *ending
	// lastRead is when its latest bytes came, as time since began. Calls that came in one read share their delay.
	lastRead atomic.Int64
	began    time.Time
}

// peerError is the failure of one side, with the ending that it leads to.
type peerError struct {
	error
	end *ending
}

func (e peerError) Unwrap() []error { return []error{e.error, e.end} }

func (p *peer) Read(data []byte) (int, error) {
	n, err := p.conn.Read(data)
	if n > 0 {
		p.lastRead.Store(int64(time.Since(p.began)))
	}
	return n, p.explain(err)
}

func (p *peer) Write(data []byte) (int, error) {
	n, err := p.conn.Write(data)
	return n, p.explain(err)
}

func (p *peer) explain(err error) error {
	if err == nil {
		return nil
	}
	return peerError{err, p.failed(err)}
}

func (p *peer) readAt() time.Time { return p.began.Add(time.Duration(p.lastRead.Load())) }

func newConversation(s *session, protocol *wire.Protocol) *conversation {
	c := &conversation{session: s, protocol: protocol, open: map[*statementCall]struct{}{}}
	c.caller = peer{conn: s.conn, failed: callerLeft, began: s.accepted}
	c.upstream = peer{failed: upstreamBroke, began: s.accepted}
	c.requests, c.replies = wire.NewPipe(&c.caller, &c.upstream), wire.NewPipe(&c.upstream, replyWriter{c})
	s.conversation = c
	return c
}

// replyWriter leads a reply through the faults of its call.
type replyWriter struct{ *conversation }

func (w replyWriter) Write(data []byte) (int, error) {
	if w.replying == nil {
		return w.caller.Write(data)
	}
	if err := w.replying.deliver(data); err != nil {
		return 0, err
	}
	return len(data), nil
}

func (c *conversation) Requests() *wire.Pipe { return c.requests }
func (c *conversation) Replies() *wire.Pipe  { return c.replies }
func (c *conversation) ServesTLS() bool      { return c.session.proxy.serverTLS != nil }

func (c *conversation) Security() wire.Security {
	p := c.session.proxy
	if p.config.UpstreamTLS != nil {
		return wire.Verified
	}
	if p.config.TLS != nil && p.upstream.security == wire.Mirrored {
		return wire.Preferred // the caller is to be offered TLS, whatever the server offers
	}
	return p.upstream.security
}

func (c *conversation) Dial() error {
	conn, err := c.session.dial(c.session.ctx, c.session.proxy.upstream, "")
	if err != nil {
		return c.Unreachable(err)
	}
	c.upstream.conn = conn
	return nil
}

// Unreachable makes sure that there is a call to record the failure.
func (c *conversation) Unreachable(err error) error {
	if c.countOpenCalls() == 0 {
		c.Begin(&wire.Request{Shape: "connect", Role: wire.Login})
	}
	return unreachable(err)
}

func (c *conversation) SecureCaller(protocols ...string) error {
	if err := c.replies.Flush(); err != nil {
		return err
	}
	s := c.session
	s.conn = socket.Unread(s.conn, c.requests.Reader)
	if err := s.handshake("", protocols...); err != nil {
		return err
	}
	c.caller.conn = s.conn
	return nil
}

func (c *conversation) SecureUpstream(protocols ...string) error {
	if err := c.requests.Flush(); err != nil {
		return err
	}
	p := c.session.proxy
	config := p.clientTLSFor(p.upstream.addr, protocols)
	config.InsecureSkipVerify = config.InsecureSkipVerify || c.Security() < wire.Verified
	secure := tls.Client(socket.Unread(c.upstream.conn, c.replies.Reader), config)
	if err := secure.HandshakeContext(c.session.ctx); err != nil {
		return c.Unreachable(fmt.Errorf("TLS handshake with %s: %w", p.upstream.addr, err))
	}
	c.upstream.conn = secure
	return nil
}

func (c *conversation) BeforePush() error {
	for {
		outage := c.session.faults().outage()
		if outage == nil {
			return nil
		}
		if err := c.replies.Flush(); err != nil {
			return err
		}
		select {
		case <-outage.ended:
		case <-c.session.ctx.Done():
			return c.session.ctx.Err()
		}
	}
}

// outage returns a fault that silences every connection, or nil.
func (s *faultSet) outage() *activeFault {
	for _, f := range s.faults {
		if (f.Hang || f.Blackhole) && f.picksAll() {
			return f
		}
	}
	return nil
}

func (f *activeFault) picksAll() bool {
	return f.Match == nil && f.Scope == nil && f.Probability == nil && f.First == 0
}

func (c *conversation) Outage() bool { return c.session.faults().outage() != nil }

func (c *conversation) Imposes(name string) bool {
	return slices.ContainsFunc(c.session.faults().faults, func(f *activeFault) bool {
		return f.Error != nil && strings.EqualFold(f.Error.Name, name) && f.picksAll()
	})
}

func (c *conversation) Unseen(reason string) {
	c.session.reportUnseen(reason, Call{Protocol: Protocol(c.protocol.Name), Statement: &Statement{Role: string(wire.Housekeeping)}})
}

func (c *conversation) Relay(requests, replies func() error) {
	c.session.spawn(func() { c.requestsEnded(c.carry(c.requests, requests)) })
	c.session.spawn(func() { c.repliesEnded(c.carry(c.replies, replies)) })
}

func (c *conversation) Go(helper func() error) {
	c.helpers.Add(1)
	c.session.spawn(func() {
		defer c.helpers.Done()
		if err := helper(); err != nil {
			c.session.cut(c.endingOf(err))
		}
	})
}

func (c *conversation) Await(ready <-chan struct{}) error {
	select {
	case <-ready:
		return nil
	default:
	}
	c.watchCaller(watchDelay)
	defer c.watcher.finish()
	select {
	case <-ready:
		return nil
	case <-c.Done():
		return c.session.ctx.Err()
	}
}

// watchCaller lends the requests to the watcher, for as long as the protocol reads none.
func (c *conversation) watchCaller(delay time.Duration) {
	_ = c.requests.Flush() // a failure shows again with the next write
	if c.watcher == nil {
		c.watcher = newWatcher(c.session, c.requests.Reader)
	}
	c.watcher.start(delay, nil)
}

func (c *conversation) Done() <-chan struct{} { return c.session.ctx.Done() }

// carry runs one direction to its end.
func (c *conversation) carry(pipe *wire.Pipe, direction func() error) error {
	err := direction()
	if errors.Is(err, wire.ErrUnreadable) {
		c.Unseen(err.Error())
		err = pipe.PassRest()
	}
	return err
}

// requestsEnded passes on a FIN, after which the caller may still be waiting for its replies or may have left.
func (c *conversation) requestsEnded(err error) {
	s, end := c.session, c.endingOf(err)
	if end.outcome != HungUp || !errors.Is(err, io.EOF) {
		s.cut(end)
		return
	}
	s.spawn(func() {
		c.helpers.Wait()
		c.halfClosed.Store(true)
		_ = socket.CloseWrite(c.upstream.conn) // if the upstream is gone, the other direction hears of it
	})
	if c.countOpenCalls() > 0 && s.awaitDeparture(true, nil) {
		s.cut(endHungUp)
	}
}

func (c *conversation) repliesEnded(err error) {
	end := c.endingOf(err)
	if end.outcome == UpstreamError && c.halfClosed.Load() {
		end = endHungUp // the upstream only followed the caller
	} else if end.outcome == UpstreamError {
		// A dead network would keep this news from the caller too.
		end = c.endingOf(cmp.Or(c.BeforePush(), c.replies.Flush(), err))
	}
	c.session.cut(end)
}

// endingOf takes an error that names no ending for the protocol's refusal to go on.
func (c *conversation) endingOf(err error) *ending {
	if _, isEnding := errors.AsType[*ending](err); !isEnding && err != nil {
		err = rejected(err)
	}
	return endingOf(c.session.ctx, err)
}

func (c *conversation) countOpenCalls() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.open)
}

// endOpenCalls runs once no goroutine of the session is left.
func (c *conversation) endOpenCalls(end *ending) {
	for call := range c.open {
		call.close(end)
	}
}
