package traffic

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"runtime"
	"sync"
	"time"
)

// maxIdle is below servers' keep-alive timeouts, so that no request races with a server closing its connection.
const maxIdle = 750 * time.Millisecond

// A pool of more than largePool idle connections uses each again before it expires, as far as the rate allows. Closing
// and reopening hundreds after every pause would fill the local ports with TIME_WAIT, which makes connecting slow.
const (
	largePool    = 64
	refreshAfter = 500 * time.Millisecond
)

// A runner that has fallen behind opens few connections at once, and lets requests wait for one that is in use.
// Connecting costs more than a request does, so a connection for each would put it further behind.
const (
	behindAfter   = 3 * time.Millisecond
	behindFor     = 100 * time.Millisecond
	dialsIfBehind = 8
	// A dial that takes longer than this, as to a host that drops packets, makes room for the next.
	slowDial = 100 * time.Millisecond
)

// maxHeader is far above what browsers and proxies accept, and stops an endless head.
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
	// lateDials holds a token for each dial of a late request, and freed hands a connection to one that waits.
	lateDials chan struct{}
	freed     chan conn

	mu sync.Mutex
	// idle has the longest idle first.
	idle     []idleConn
	lastLate time.Time
}

type idleConn struct {
	conn
	since time.Time
}

func newConnPool(place *url.URL, trust *tls.Config) (*connPool, error) {
	pool := &connPool{scheme: place.Scheme, transport: &http.Transport{
		TLSClientConfig: trust.Clone(), MaxResponseHeaderBytes: maxHeader, DisableCompression: true,
	}}
	pool.dial, pool.lateDials, pool.freed = pool.dialStandard, make(chan struct{}, dialsIfBehind), make(chan conn)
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

func (p *connPool) get(ctx context.Context, clock stopwatch) (conn, error) {
	for {
		idle, ok := p.takeIdle()
		if !ok {
			// A new request runs ahead of answers that wait to be read. Going behind them shows the true lag, and
			// they free their connections.
			runtime.Gosched()
			clock.sending()
			idle, ok = p.takeIdle()
		}
		if !ok && p.behind(clock.lag()) {
			return p.queue(ctx, clock)
		} else if !ok {
			return p.dial(ctx)
		}
		if time.Since(idle.since) < maxIdle && idle.Reserve() == nil {
			return idle.conn, nil
		}
		_ = idle.Close()
	}
}

// behind stays true for a while, since some requests of an overloaded runner slip through on time.
func (p *connPool) behind(lag time.Duration) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if lag > behindAfter {
		p.lastLate = time.Now()
	}
	return time.Since(p.lastLate) < behindFor
}

// queue counts its wait as the runner's lag, not as the target's time.
func (p *connPool) queue(ctx context.Context, clock stopwatch) (conn, error) {
	var freed conn
	select {
	case freed = <-p.freed:
	case p.lateDials <- struct{}{}:
		release := sync.OnceFunc(func() { <-p.lateDials })
		defer release()
		defer time.AfterFunc(slowDial, release).Stop()
	case <-ctx.Done():
		return nil, notSent{errors.New("its timeout ran out while chaos was behind its schedule")}
	}
	clock.sending()
	if freed != nil {
		if freed.Reserve() == nil {
			return freed, nil
		}
		_ = freed.Close()
	}
	return p.dial(ctx)
}

// takeIdle takes the connection that was used last, unless there is an old one to get rid of or to keep alive.
func (p *connPool) takeIdle() (conn idleConn, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.idle) - 1
	switch {
	case last < 0:
		return conn, false
	case time.Since(p.idle[0].since) >= maxIdle, last >= largePool && time.Since(p.idle[0].since) >= refreshAfter:
		conn, p.idle = p.idle[0], p.idle[1:]
	default:
		conn, p.idle = p.idle[last], p.idle[:last]
	}
	return conn, true
}

func (p *connPool) put(c conn) {
	select {
	case p.freed <- c:
		return
	default:
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, idleConn{c, time.Now()})
}

func (p *connPool) close() {
	for conn, ok := p.takeIdle(); ok; conn, ok = p.takeIdle() {
		_ = conn.Close()
	}
}
