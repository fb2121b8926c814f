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

// connPool is used in place of http.Transport's pool, which silently repeats a request that dies on a reused connection.
type connPool struct {
	transport       *http.Transport
	scheme, address string

	mu sync.Mutex
	// idle has the longest idle first.
	idle []idleConn
}

type idleConn struct {
	*http.ClientConn
	since time.Time
}

func newConnPool(place *url.URL, trust *tls.Config) (*connPool, error) {
	pool := &connPool{scheme: place.Scheme, transport: &http.Transport{TLSClientConfig: trust.Clone(), MaxResponseHeaderBytes: 256 << 10}}
	port := "80"
	switch place.Scheme {
	case "http":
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

func (p *connPool) get(ctx context.Context) (*http.ClientConn, error) {
	for {
		conn, ok := p.takeIdle()
		if !ok {
			return p.transport.NewClientConn(ctx, p.scheme, p.address)
		}
		if time.Since(conn.since) < maxIdle && conn.Reserve() == nil {
			return conn.ClientConn, nil
		}
		_ = conn.Close()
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

func (p *connPool) put(conn *http.ClientConn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, idleConn{conn, time.Now()})
}

func (p *connPool) close() {
	for conn, ok := p.takeIdle(); ok; conn, ok = p.takeIdle() {
		_ = conn.Close()
	}
}
