package faultproxy

import (
	"errors"
	"fmt"
	"net"
	"strconv"

	"github.com/chaos/chaos/faultproxy/internal/keyed"
	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// Config describes a proxy. It needs exactly one of Upstream, Stub and Forward.
type Config struct {
	Upstream     string       `yaml:"upstream" doc:"Where calls go: an http://, https://, h2c://, postgres://, mysql://, redis://, tcp:// or tls:// URL."`
	Stub         []Stub       `yaml:"stub" doc:"Answers given in place of an upstream; the first that matches is used."`
	Forward      []string     `yaml:"forward" doc:"Act as the target's HTTP_PROXY and reach only these hosts (host or host:port, with * globs)."`
	Socket       string       `yaml:"socket" doc:"The path of a Unix socket at which the upstream listens, in place of its host and port."`
	Listen       string       `yaml:"listen" doc:"The host:port to listen on. The default is a free loopback port."`
	TLS          *TLS         `yaml:"tls" doc:"Serve TLS to callers. A forward proxy then opens CONNECT tunnels and sees the calls inside."`
	UpstreamTLS  *UpstreamTLS `yaml:"upstream_tls" doc:"How to verify a TLS upstream, and the certificate to show it."`
	CORS         bool         `yaml:"cors" doc:"Answer preflights and let browsers read injected and stubbed answers."`
	Scope        *Match       `yaml:"scope" doc:"Only matching calls are faulted or reported; the rest pass untouched."`
	PreserveHost bool         `yaml:"preserve_host" doc:"Pass on the caller's Host, as the SNI name too, in place of the upstream's."`

	// Seed fixes every random choice. The same seed and the same sequence of calls give the same faults.
	Seed uint64 `yaml:"-"`
	// Dir is the folder that relative file names start from. Empty means the working directory.
	Dir string `yaml:"-"`
	// Authority signs the certificates that the proxy serves, and is trusted for upstreams. Nil makes a new one if needed.
	Authority *Authority `yaml:"-"`
	// Listener, if set, is used in place of Listen. The proxy closes it.
	Listener net.Listener `yaml:"-"`
	// Observer, if set, gets a snapshot of each call at each [Stage], in order for any one call. It runs on the
	// data path, from many goroutines, so it must return quickly and must not call the proxy.
	Observer func(Call) `yaml:"-"`
	// OnShortage, if set, is called whenever the proxy cannot accept or forward a call for want of file descriptors,
	// which to the caller looks like a fault. The rules for Observer apply. Nil writes to the standard logger.
	OnShortage func(error) `yaml:"-"`
	// OnLocalCaller, if set, is told the inode of the caller's socket for each connection from this machine, on Linux.
	// Conn is that of its calls. The connection is served once it returns, so the socket is normally still open.
	OnLocalCaller func(conn uint64, inode uint32) `yaml:"-"`
	// Marker is a prefix of hex digits and dashes. Requests and statements are scanned for tokens that start with it; see [Call.Markers].
	Marker string `yaml:"-"`
	// KeepContent is how many bytes of each request the observer gets in [Call.Content]. They never leave the process.
	KeepContent int `yaml:"-" json:"-"`
	// Intercepts is the host or Unix socket that callers mean to reach, where they are led to the proxy without
	// knowing. Whoever leads them must call [Proxy.OnLookup] and [Proxy.OnConnect].
	Intercepts string `yaml:"-"`
	// CloseOnUnreachable closes the caller's connection with a FIN, not a reset, when a TCP upstream cannot be reached.
	CloseOnUnreachable bool `yaml:"-"`
}

// Validate reports the first thing wrong with c. It opens no file and no socket.
func (c Config) Validate() error {
	if count(c.Upstream != "", len(c.Stub) > 0, len(c.Forward) > 0) != 1 {
		return errors.New("a proxy needs exactly one of upstream, stub and forward")
	}
	if c.Listen != "" {
		if _, port, err := net.SplitHostPort(c.Listen); err != nil || !isPort(port) {
			return fmt.Errorf("listen %q is not a host:port, such as 127.0.0.1:8080", c.Listen)
		}
	}
	if err := c.handler().checkConfig(c); err != nil {
		return err
	}
	parts := []validator{c.TLS, c.UpstreamTLS, c.Scope}
	for _, stub := range c.Stub {
		parts = append(parts, stub)
	}
	if err := validateAll(parts...); err != nil {
		return err
	}
	return c.validateDestination()
}

func (c Config) validateDestination() error {
	for _, host := range c.Forward {
		if _, err := parseHostPattern(host); err != nil {
			return err
		}
	}
	if c.Socket != "" && c.Upstream == "" {
		return errors.New("socket needs an upstream that tells the protocol, such as postgres://localhost")
	}
	secure := len(c.Forward) > 0
	if c.Upstream != "" {
		upstream, err := parseUpstream(c.Upstream)
		if err != nil {
			return err
		}
		secure = upstream.mayUseTLS()
	}
	if c.UpstreamTLS != nil && !secure {
		return errors.New("upstream_tls needs an upstream that uses TLS, such as an https:// or tls:// one")
	}
	return nil
}

// UpstreamAddr is the host:port of the upstream, or "" if there is none.
func (c Config) UpstreamAddr() string {
	upstream, _ := parseUpstream(c.Upstream) // Validate reports a bad one
	return upstream.addr
}

// MarshalJSON writes the keys of a scenario file. A struct that embeds Config inherits it, and loses its other fields.
func (c Config) MarshalJSON() ([]byte, error) { return keyed.Marshal(c) }

// UnmarshalJSON reads the keys and short forms of a scenario file, and refuses unknown keys.
func (c *Config) UnmarshalJSON(data []byte) error { return keyed.Unmarshal(data, c) }

// servesTLS is true without being asked where the upstream's URL, which callers are given too, makes them insist on it.
func (c Config) servesTLS() bool {
	if c.TLS != nil {
		return c.TLS.Enabled == nil || *c.TLS.Enabled
	}
	upstream, _ := parseUpstream(c.Upstream) // Validate reports a bad one
	return upstream.security >= wire.Mirrored
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
}
