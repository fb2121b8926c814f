package faultproxy

import (
	"crypto/tls"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/chaos/chaos/faultproxy/internal/h2"
	"github.com/chaos/chaos/faultproxy/internal/http1"
	"github.com/chaos/chaos/faultproxy/internal/socket"
)

const (
	// An HTTP/2 caller needs an HTTP/1 connection for each stream in flight. This many outlast a burst.
	maxIdleUpstreams      = 64
	connectionEstablished = "HTTP/1.1 200 Connection established"
)

// upstreams are the upstream connections of one caller's connection. Callers never share one, and no request is sent twice.
type upstreams struct {
	session *session
	// dialling keeps a burst of streams from opening an HTTP/2 connection each. It is a lock that a stream can give
	// up waiting for, and guards the next two fields.
	dialling  chan struct{}
	http2     []*http2Upstream
	onlyHTTP1 bool // the upstream turned down HTTP/2

	// tied is the idle connection whose close is the caller's to meet. Only an HTTP/1 caller has one.
	tied *http1Upstream
	// caller is the caller's connection if that is HTTP/2, which then shares the fate of the upstream's.
	caller      *h2.Conn
	latestHTTP2 atomic.Pointer[h2.Conn]
	passedPings atomic.Int32 // that it has yet to answer

	mu   sync.Mutex
	idle []*http1Upstream
}

func newUpstreams(s *session) *upstreams {
	return &upstreams{session: s, dialling: make(chan struct{}, 1)}
}

// upstreamKey is what two requests must share to use one connection.
type upstreamKey struct {
	to         destination
	serverName string
}

func (u *upstreams) roundTrip(x *exchange) (*response, error) {
	if x.request.Method == http.MethodConnect {
		return u.connect(x)
	}
	key := upstreamKey{to: x.to}
	if x.to.secure {
		key.serverName = x.host
	}
	// The caller's version is kept where the upstream is known to speak it.
	if x.to.protocol == HTTP2 || x.call.Protocol == GRPC || x.call.Protocol == HTTP2 && x.to.secure {
		stream, err := u.openStream(x, key)
		if err != nil {
			return nil, unreachable(err)
		}
		if stream != nil {
			return roundTripHTTP2(x, stream)
		}
	}
	if u.tied != nil && x.call.wasHit() {
		u.tied = nil // a fault kept the request back, so the caller was in time if the upstream has closed since
	}
	upstream := u.takeIdle(key)
	if upstream == nil {
		conn, err := u.session.dial(x.ctx, key.to, key.serverName, "http/1.1")
		if err != nil {
			return nil, unreachable(err)
		}
		upstream = newHTTP1Upstream(u, key, conn)
	}
	return upstream.roundTrip(x)
}

func (u *upstreams) connect(x *exchange) (*response, error) {
	conn, err := u.session.dial(x.ctx, x.to, "")
	if err != nil {
		return nil, unreachable(err)
	}
	x.noteForwarded()
	head := http1.Response{Status: http.StatusOK, Line: connectionEstablished}
	return &response{Response: head, body: &textBody{Reader: strings.NewReader("")}, tunnel: conn}, nil
}

// openStream sends the request's head in HTTP/2. It returns nil if the upstream speaks only HTTP/1.
func (u *upstreams) openStream(x *exchange, key upstreamKey) (*h2.Stream, error) {
	select {
	case u.dialling <- struct{}{}:
		defer func() { <-u.dialling }()
	case <-x.ctx.Done():
		return nil, x.ctx.Err()
	}
	if u.onlyHTTP1 {
		return nil, nil
	}
	for _, upstream := range u.http2 {
		if upstream.key != key {
			continue
		}
		// A caller that keeps to the limit which we told it must not have streams refused for the upstream's.
		select {
		case <-upstream.conn.Greeted():
		case <-x.ctx.Done():
			return nil, x.ctx.Err()
		}
		stream := upstream.open(x)
		if stream != nil {
			return stream, nil
		}
	}
	conn, err := u.session.dial(x.ctx, key.to, key.serverName, "h2", "http/1.1")
	if err != nil {
		return nil, err
	}
	if secure, ok := conn.(*tls.Conn); ok && secure.ConnectionState().NegotiatedProtocol != "h2" {
		u.onlyHTTP1 = true
		u.putIdle(newHTTP1Upstream(u, key, conn))
		return nil, nil
	}
	upstream := newHTTP2Upstream(u, key, conn)
	stream := upstream.open(x) // before anything is read, so it cannot be turned down
	u.latestHTTP2.Store(upstream.conn)
	upstream.start(u, conn)
	u.http2 = append(slices.DeleteFunc(u.http2, func(old *http2Upstream) bool { return old.conn.Ended() }), upstream)
	return stream, nil
}

// takeIdle returns a connection that is tied to the caller's or else still open, or nil.
func (u *upstreams) takeIdle(key upstreamKey) *http1Upstream {
	u.mu.Lock()
	defer u.mu.Unlock()
	for i, upstream := range slices.Backward(u.idle) {
		if upstream.key == key {
			u.idle = slices.Delete(u.idle, i, i+1)
			if upstream == u.tied || socket.Idle(upstream.conn) {
				return upstream
			}
			u.session.discard(upstream.conn)
		}
	}
	return nil
}

// soleIdle returns the idle connection, if there is exactly one.
func (u *upstreams) soleIdle() *http1Upstream {
	u.mu.Lock()
	defer u.mu.Unlock()
	if len(u.idle) != 1 {
		return nil
	}
	return u.idle[0]
}

func (u *upstreams) putIdle(upstream *http1Upstream) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.idle = append(u.idle, upstream)
	if len(u.idle) > maxIdleUpstreams {
		u.session.discard(u.idle[0].conn)
		u.idle = slices.Delete(u.idle, 0, 1)
	}
}
