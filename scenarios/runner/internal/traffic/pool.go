package traffic

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"
)

// maxIdle is below servers' keep-alive timeouts, so that no request races with a server closing its connection.
const maxIdle = 750 * time.Millisecond

const maxHeader = 256 << 10

// conn carries one request at a time.
type conn interface {
	http.RoundTripper
	// finish follows a response that was read whole, and reports whether the connection can be used again.
	finish() bool
	// Reserve fails if an idle connection is no longer usable.
	Reserve() error
	Close() error
}

type standardConn struct{ *http.ClientConn }

func (standardConn) finish() bool { return true }

func (p *connPool) dialStandard(ctx context.Context) (conn, error) {
	c, err := p.transport.NewClientConn(ctx, p.scheme, p.address)
	return standardConn{c}, err
}

// connPool is used in place of http.Transport's pool, which silently repeats a request that dies on a reused connection.
type connPool struct {
	transport       *http.Transport
	scheme, address string
	dial            func(context.Context) (conn, error)

	mu sync.Mutex
	// idle has the longest idle first.
	idle []idleConn
}

type idleConn struct {
	conn
	since time.Time
}

func newConnPool(place *url.URL, trust *tls.Config) (*connPool, error) {
	pool := &connPool{scheme: place.Scheme, transport: &http.Transport{
		TLSClientConfig: trust.Clone(), MaxResponseHeaderBytes: maxHeader, DisableCompression: true,
	}}
	pool.dial = pool.dialStandard
	port := "80"
	switch place.Scheme {
	case "http":
		pool.dial = pool.dialPlain
	case "https":
		port, pool.transport.ForceAttemptHTTP2 = "443", true
	case "h2c":
		pool.scheme, pool.transport.Protocols = "http", new(http.Protocols)
		pool.transport.Protocols.SetUnencryptedHTTP2(true)
	default:
		return nil, fmt.Errorf("%s is no http://, https:// or h2c:// URL", place.Redacted())
	}
	pool.address = net.JoinHostPort(place.Hostname(), cmp.Or(place.Port(), port))
	return pool, nil
}

func (p *connPool) get(ctx context.Context) (conn, error) {
	for {
		idle, ok := p.takeIdle()
		if !ok {
			return p.dial(ctx)
		}
		if time.Since(idle.since) < maxIdle && idle.Reserve() == nil {
			return idle.conn, nil
		}
		_ = idle.Close()
	}
}

// takeIdle takes the connection that was used last, unless there is an expired one to get rid of.
func (p *connPool) takeIdle() (conn idleConn, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.idle) - 1
	switch {
	case last < 0:
		return conn, false
	case time.Since(p.idle[0].since) >= maxIdle:
		conn, p.idle = p.idle[0], p.idle[1:]
	default:
		conn, p.idle = p.idle[last], p.idle[:last]
	}
	return conn, true
}

func (p *connPool) put(c conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, idleConn{c, time.Now()})
}

func (p *connPool) close() {
	for conn, ok := p.takeIdle(); ok; conn, ok = p.takeIdle() {
		_ = conn.Close()
	}
}
