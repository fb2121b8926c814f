package control

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/net/netutil"
)

// DefaultAddr is where a server listens, and a client looks, unless told otherwise.
const DefaultAddr = "127.0.0.1:8474"

const (
	maxConnections = 256              // leaves the descriptors to the proxies
	maxHeader      = 16 << 10         // room for a long token
	ioTimeout      = 10 * time.Second // a stalled client must give its connection back
	idleTimeout    = 30 * time.Second // likewise for an idle one
)

// ErrUnprotected is returned by [Serve] for an address beyond loopback with neither Token nor Open.
var ErrUnprotected = errors.New("anyone who can reach this address could break traffic")

var errShuttingDown = errors.New(shuttingDown)

// Options say how a [Server] listens, and whom it obeys.
type Options struct {
	// Addr is a host:port. Empty means [DefaultAddr]. Any but loopback needs Token or Open.
	Addr string
	// Token, if set, must come with each request, as a bearer token or as the password of basic authentication.
	Token string
	// Open allows an address beyond loopback without a Token.
	Open bool
	// Hosts are the names, besides localhost and IP addresses, under which a server without a Token may be asked for.
	Hosts []string
	// TLS, if set, makes it serve HTTPS.
	TLS *tls.Config
	// Extra, if set, gets the requests for paths that the API does not have, under the same protections.
	Extra http.Handler
	// Metrics, if set, are served beside those of the proxies.
	Metrics prometheus.Collector
	// Page, if set, is served below /ui/. It needs no token, so it must hold no data.
	Page http.Handler
}

// Server serves the control API of a [Registry].
type Server struct {
	http *http.Server
	url  string
	stop context.CancelCauseFunc
	done chan error
}

// Serve listens, and serves in the background until Close.
func Serve(registry *Registry, o Options) (*Server, error) {
	addr, err := net.ResolveTCPAddr("tcp", cmp.Or(o.Addr, DefaultAddr))
	if err != nil {
		return nil, fail(ErrInvalid, "the control address is not a host:port, such as %s: %v", DefaultAddr, err)
	}
	if !addr.IP.IsLoopback() && o.Token == "" && !o.Open {
		return nil, fmt.Errorf("control address %s: %w", o.Addr, ErrUnprotected)
	}
	bound, err := net.ListenTCP("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("control API: %w", err)
	}
	listener, scheme := netutil.LimitListener(bound, maxConnections), "http://"
	if o.TLS != nil {
		listener, scheme = tls.NewListener(listener, o.TLS), "https://"
	}
	ctx, stop := context.WithCancelCause(context.Background())
	s := &Server{url: scheme + bound.Addr().String(), stop: stop, done: make(chan error, 1)}
	s.http = &http.Server{
		Handler:        protect(o, routes(registry, o)),
		BaseContext:    func(net.Listener) context.Context { return ctx },
		MaxHeaderBytes: maxHeader,
		ReadTimeout:    ioTimeout,
		WriteTimeout:   3 * ioTimeout,
		IdleTimeout:    idleTimeout,
		// Port scanners and health probes would fill the log with failed handshakes.
		ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
	}
	go func() { s.done <- s.http.Serve(listener) }()
	return s, nil
}

// URL is where the server listens, such as http://127.0.0.1:8474.
func (s *Server) URL() string { return s.url }

// Done yields the error that stopped the server.
func (s *Server) Done() <-chan error { return s.done }

// Close ends every stream and lease, and stops serving. The proxies go on.
func (s *Server) Close() error {
	s.stop(errShuttingDown)
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		return s.http.Close()
	}
	return nil
}
