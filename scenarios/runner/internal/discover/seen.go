package discover

import (
	"cmp"
	"strings"

	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/scenarios/runner/internal/intercept"
)

// Seen is what is known of an address that the service called.
type Seen struct {
	Address intercept.Address
	// Refused means that it is public and was not allowed. Failure is why a connection to it could not be made.
	Refused, Reached bool
	Failure          error

	// Scheme is empty until a connection has carried something.
	Scheme string
	TLS    bool
	// ServerName is the name on its certificate, and CA the file of its authority if the system lacks it.
	ServerName, CA string
	// Opaque is why its TLS is passed on unread, or nil.
	Opaque error
}

// learn lets a known protocol win over raw TCP, which may have been no more than a health check.
func (s *Seen) learn(scheme string, secure bool) {
	if scheme != "" && (s.Scheme == "" || s.Scheme == rawTCP) {
		s.Scheme, s.TLS = scheme, secure
	}
}

// secureSchemes are the upstreams for a protocol inside TLS. Any other is better left unopened.
var secureSchemes = map[string]string{http1: "https", http2: "https", redis: "rediss", postgres: postgres}

// Proxy is the proxy that can stand for the address.
func (s Seen) Proxy() faultproxy.Config {
	scheme := cmp.Or(s.Scheme, rawTCP)
	if s.TLS {
		scheme = cmp.Or(secureSchemes[scheme], rawTCP)
	}
	if s.Opaque != nil {
		scheme = rawTCP
	}
	config := faultproxy.Config{Socket: s.Address.Socket, PreserveHost: strings.HasPrefix(scheme, "h")}
	address := s.Address.String()
	if config.Socket != "" {
		address = "localhost"
	}
	config.Upstream = scheme + "://" + address
	if !s.TLS || scheme == rawTCP {
		return config
	}
	if scheme == postgres {
		config.Upstream += "?sslmode=require"
	}
	verify := faultproxy.UpstreamTLS{CA: s.CA}
	if s.ServerName != s.Address.Host() {
		verify.ServerName = s.ServerName
	}
	if verify != (faultproxy.UpstreamTLS{}) {
		config.UpstreamTLS = &verify
	}
	return config
}
