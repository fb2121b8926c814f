package faultproxy

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/chaos/chaos/faultproxy/internal/socket"
)

// dial connects to an upstream for as long as the caller is willing to wait, so no timeout of the proxy's own can
// pass for one of the target's. For TLS it asks for host, if given, and offers the protocols.
func (s *session) dial(ctx context.Context, to destination, host string, protocols ...string) (net.Conn, error) {
	network, address := "tcp", to.addr
	if config := &s.proxy.config; config.Socket != "" {
		network, address = "unix", config.resolve(config.Socket)
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		s.proxy.noteShortage(err)
		return nil, err
	}
	conn = socket.Direct(conn)
	if to.secure {
		conn = tls.Client(conn, s.proxy.clientTLSFor(cmp.Or(host, to.addr), protocols))
	}
	if err := s.adopt(conn); err != nil {
		return nil, err
	}
	if secure, ok := conn.(*tls.Conn); ok {
		if err := secure.HandshakeContext(ctx); err != nil {
			s.discard(conn)
			return nil, fmt.Errorf("TLS handshake with %s: %w", to.addr, err)
		}
	}
	return conn, nil
}

func (p *Proxy) clientTLSFor(host string, protocols []string) *tls.Config {
	config := p.clientTLS.Clone()
	name, _ := splitHost(host)
	config.ServerName, config.NextProtos = cmp.Or(config.ServerName, name), protocols
	return config
}

func newClientTLS(c Config) (config *tls.Config, err error) {
	settings := cmp.Or(c.UpstreamTLS, &UpstreamTLS{})
	config = &tls.Config{ServerName: settings.ServerName, InsecureSkipVerify: settings.Insecure}
	config.Certificates, err = c.loadKeyPair(settings.Cert, settings.Key)
	if err != nil {
		return nil, fmt.Errorf("upstream_tls: %w", err)
	}
	if settings.CA != "" {
		config.RootCAs, err = c.loadPool(settings.CA)
		if err != nil {
			return nil, fmt.Errorf("upstream_tls: %w", err)
		}
	} else if c.Authority != nil {
		config.RootCAs, err = x509.SystemCertPool()
		if err != nil {
			return nil, fmt.Errorf("reading the system's authorities: %w", err)
		}
		config.RootCAs.AddCert(c.Authority.root.Leaf)
	}
	return config, nil
}

func (c Config) loadKeyPair(cert, key string) ([]tls.Certificate, error) {
	if cert == "" {
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(c.resolve(cert), c.resolve(key))
	if err != nil {
		return nil, fmt.Errorf("loading %s and %s: %w", cert, key, err)
	}
	return []tls.Certificate{pair}, nil
}

func (c Config) loadPool(file string) (*x509.CertPool, error) {
	data, err := os.ReadFile(c.resolve(file))
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(data) {
		return nil, fmt.Errorf("%s holds no PEM certificate", file)
	}
	return pool, nil
}

func (c Config) resolve(file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(c.Dir, file)
}
