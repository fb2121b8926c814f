package faultproxy

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"fmt"
	"net"
	"slices"
	"sync"

	"github.com/chaos/chaos/faultproxy/internal/socket"
)

const cachedCertificates = 256 // callers choose the names, so the cache needs a bound

// serverTLS has the certificates that a proxy serves.
type serverTLS struct {
	config    *tls.Config
	authority *Authority
	own       []tls.Certificate // from the user's files, if any

	mu     sync.Mutex
	issued map[certificateKey]*tls.Certificate
}

type certificateKey struct {
	host, ip string
	flaw     Handshake
}

func newServerTLS(c Config) (s *serverTLS, err error) {
	// A resumed session shows no certificate, and would escape the faults.
	s = &serverTLS{config: &tls.Config{SessionTicketsDisabled: true}, authority: c.Authority, issued: map[certificateKey]*tls.Certificate{}}
	settings := cmp.Or(c.TLS, &TLS{})
	s.own, err = c.loadKeyPair(settings.Cert, settings.Key)
	if err != nil {
		return nil, fmt.Errorf("tls: %w", err)
	}
	if settings.ClientCA != "" {
		s.config.ClientAuth = tls.RequireAndVerifyClientCert
		s.config.ClientCAs, err = c.loadPool(settings.ClientCA)
		if err != nil {
			return nil, fmt.Errorf("tls: %w", err)
		}
	}
	if s.authority == nil {
		s.authority, err = NewAuthority()
	}
	return s, err
}

func (s *serverTLS) certificate(key certificateKey) (*tls.Certificate, error) {
	if key.flaw == "" && s.own != nil {
		return &s.own[0], nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.issued[key] == nil {
		certificate, err := issueFlawed(s.authority, key.flaw, key.host, key.ip)
		if err != nil {
			return nil, err
		}
		if len(s.issued) >= cachedCertificates {
			clear(s.issued)
		}
		s.issued[key] = &certificate
	}
	return s.issued[key], nil
}

// greeting is one TLS handshake with a caller.
type greeting struct {
	session *session
	watcher *watcher
	host    string
	call    *liveCall // on HTTP, nil unless a fault hits the handshake
	flaw    Handshake
}

// handshake puts the session under TLS. The host is the one that a CONNECT named, if any; protocols are for ALPN.
func (s *session) handshake(host string, protocols ...string) error {
	reader := bufio.NewReader(s.conn)
	g := &greeting{session: s, watcher: newWatcher(s, reader), host: host, call: s.call}
	config := s.proxy.serverTLS.config.Clone()
	config.GetCertificate, config.NextProtos = g.certificate, protocols
	conn := tls.Server(socket.Buffered{Conn: s.conn, Reader: reader}, config)
	err := conn.Handshake()
	if err == nil && !slices.Equal(protocols, httpALPN) {
		s.noteTrust() // an HTTP caller shows it with its first request
	}
	if err != nil && g.flaw != "" {
		err = dropped(Close)
	} else if err != nil {
		err = rejected(fmt.Errorf("TLS handshake: %w", err))
	}
	if g.call != nil && s.call == nil {
		g.call.end(endingOf(s.ctx, err))
	}
	if err == nil {
		s.conn = conn
		s.secured.Store(&g.host)
	}
	return err
}

func (g *greeting) certificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	ip, _, _ := net.SplitHostPort(g.session.socket.LocalAddr().String())
	g.host = cmp.Or(g.host, hello.ServerName, ip)
	for f := g.nextFault(); f != nil; f = g.nextFault() {
		g.record(f)
		if f.TLS != Stall {
			g.flaw = f.TLS
			break
		}
		if err := g.stall(f); err != nil {
			return nil, err
		}
	}
	g.session.sawCertificate = g.flaw == "" && (g.call == nil || !g.call.wasHit())
	name, _ := splitHost(g.host)
	return g.session.proxy.serverTLS.certificate(certificateKey{cmp.Or(hello.ServerName, name), ip, g.flaw})
}

// nextFault returns the first handshake fault in force that picks this handshake.
func (g *greeting) nextFault() *activeFault {
	for _, f := range g.session.proxy.faults.Load().faults {
		if f.TLS != "" && f.Match.Matches(&Call{Host: g.host}) {
			_, picked := f.draw()
			if picked {
				return f
			}
		}
	}
	return nil
}

func (g *greeting) record(f *activeFault) {
	s := g.session
	if g.call == nil {
		g.call = &liveCall{Call: Call{Conn: s.id, Protocol: s.proxy.config.Protocol(), Host: g.host, Start: s.accepted}}
		s.proxy.calls.begin(g.call)
	}
	g.call.hit(f)
}

func (g *greeting) stall(f *activeFault) error {
	number := g.call.hold(f, handshakeEffect.key, true)
	g.watcher.start(0, nil)
	g.watcher.stalling()
	defer g.watcher.finish()
	select {
	case <-f.ended:
		g.call.release(number)
	case <-g.session.ctx.Done():
	}
	return g.session.ctx.Err()
}
