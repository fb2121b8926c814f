package faultproxy

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/chaos/chaos/faultproxy/internal/socket"
)

// Proxy is a running proxy. Its methods are safe for concurrent use.
type Proxy struct {
	config    Config
	addr      string
	marker    []byte // Config.Marker in lower case
	upstream  destination
	serve     func(*session)
	stubs     []*stubServer
	serverTLS *serverTLS // nil if it serves none
	clientTLS *tls.Config
	faults    atomic.Pointer[faultSet]
	calls     callLog
	unseen    unseenReasons
	shortages rate.Sometimes
	// trusted is set once a caller has accepted a certificate, and pinned once one has turned the first down.
	trusted, pinned atomic.Bool

	control sync.Mutex   // orders SetFaults and Close
	port    *socket.Port // nil once closed

	mu       sync.Mutex
	sessions map[uint64]*session
	lastConn uint64
	moves    []*activeFault // each Moved fault so far
	running  sync.WaitGroup
}

// Start listens and serves until Close.
func Start(config Config) (*Proxy, error) {
	p, err := newProxy(config)
	listener := config.Listener
	if err != nil {
		if listener != nil {
			_ = listener.Close()
		}
		return nil, err
	}
	if listener == nil {
		host, port, _ := net.SplitHostPort(cmp.Or(config.Listen, ":0")) // validated
		listener, err = socket.Listen(net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
		if err != nil {
			return nil, err
		}
	}
	p.addr = listener.Addr().String()
	if p.upstream.isListener(p.addr) {
		_ = listener.Close()
		return nil, fmt.Errorf("the proxy on %s would be its own upstream", p.addr)
	}
	p.port = socket.NewPort(listener, p.accept, p.noteShortage)
	return p, nil
}

func newProxy(config Config) (p *Proxy, err error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	p = &Proxy{config: config, sessions: map[uint64]*session{}, stubs: newStubServers(config)}
	p.marker = []byte(strings.ToLower(config.Marker))
	p.serve = config.handler().newServer()
	p.unseen.given = map[string]time.Time{}
	p.calls.observer, p.shortages.Interval = config.Observer, shortageLogInterval
	p.faults.Store(&faultSet{replaced: make(chan struct{})})
	if config.Upstream != "" {
		p.upstream, _ = parseUpstream(config.Upstream) // validated
	}
	if config.servesTLS() {
		p.serverTLS, err = newServerTLS(config)
		if err != nil {
			return nil, err
		}
		p.config.Authority = p.serverTLS.authority
	}
	if p.upstream.mayUseTLS() || p.forwards() {
		p.clientTLS, err = newClientTLS(p.config)
	}
	return p, err
}

// Addr is the host:port that the proxy listens on.
func (p *Proxy) Addr() string { return p.addr }

// URL is what callers use in place of the upstream's URL; see [Config.URLAt].
func (p *Proxy) URL() string { return p.config.URLAt(p.addr) }

// Authority signs the certificates that the proxy serves. It is nil if the proxy serves no TLS and was given none.
func (p *Proxy) Authority() *Authority { return p.config.Authority }

// SetFaults replaces all faults at once, on live connections too, and never waits for a peer. A fault equal to one
// in force carries on, with its counts, random stream and held calls. After an error the faults are as they were.
func (p *Proxy) SetFaults(faults ...Fault) error {
	for _, f := range faults {
		if err := p.config.Check(f); err != nil {
			return err
		}
	}
	p.control.Lock()
	defer p.control.Unlock()
	if p.port == nil {
		return fmt.Errorf("the proxy is closed: %w", net.ErrClosed)
	}
	old := p.faults.Load()
	next := old.successor(faults, p.config)
	if err := p.port.Set(next.portMode()); err != nil {
		return err
	}
	p.faults.Store(next)
	for _, f := range next.faults {
		if !old.has(f) {
			p.sweep(f)
		}
	}
	old.retire(next)
	return nil
}

// sweep brings a new fault to the connections that it must not wait for.
func (p *Proxy) sweep(f *activeFault) {
	for _, e := range f.effects {
		if e.begin != nil {
			e.begin(p, f)
		}
		if visit := e.visitor(f); visit != nil {
			for _, s := range p.liveSessions() {
				if s.silence.Load() == nil { // nothing reaches a silent connection
					visit(s)
				}
			}
		}
	}
}

// Faults returns the faults in force.
func (p *Proxy) Faults() []Fault {
	var faults []Fault
	for _, f := range p.faults.Load().faults {
		faults = append(faults, f.clone())
	}
	return faults
}

// Calls returns the latest 1,000 calls, oldest first, those in flight included.
func (p *Proxy) Calls() []Call { return p.calls.snapshot() }

// Close stops listening, ends every open call, and returns once the observer has heard of them all.
func (p *Proxy) Close() error {
	p.control.Lock()
	defer p.control.Unlock()
	if p.port == nil {
		return nil
	}
	err := p.port.Close()
	p.port = nil
	for _, s := range p.liveSessions() {
		s.cut(endShutdown)
		socket.Close(s.socket)
	}
	p.running.Wait()
	return err
}

func (p *Proxy) forwards() bool { return len(p.config.Forward) > 0 }

func (p *Proxy) accept(conn net.Conn) {
	p.mu.Lock()
	p.lastConn++
	s := newSession(p, p.lastConn, conn)
	p.sessions[s.id] = s
	p.running.Add(1)
	p.mu.Unlock()
	go func() {
		defer s.leave()
		p.reportLocalCaller(s)
		if p.pinned.Load() {
			s.relayTCP(destination{addr: p.upstream.addr}, false)
			return
		}
		p.serve(s)
	}()
}

func (p *Proxy) reportLocalCaller(s *session) {
	if p.config.OnLocalCaller == nil {
		return
	}
	if inode := socket.PeerInode(s.socket); inode != 0 {
		p.config.OnLocalCaller(s.id, inode)
	}
}

func (p *Proxy) forget(s *session) {
	p.mu.Lock()
	delete(p.sessions, s.id)
	p.mu.Unlock()
	p.running.Done()
}

// liveSessions lists the connections oldest first, so that a seed picks the same ones each time.
func (p *Proxy) liveSessions() []*session {
	p.mu.Lock()
	sessions := slices.Collect(maps.Values(p.sessions))
	p.mu.Unlock()
	slices.SortFunc(sessions, func(a, b *session) int { return cmp.Compare(a.id, b.id) })
	return sessions
}
