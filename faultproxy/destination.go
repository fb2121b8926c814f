package faultproxy

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// destination is where a call goes.
type destination struct {
	addr     string // host:port to dial
	host     string // the Host header
	prefix   string // put before each request's path
	protocol Protocol
	secure   bool          // TLS from the first byte
	security wire.Security // what a database's URL asks for
}

func parseUpstream(text string) (destination, error) {
	if database := databaseOf(text); database != nil {
		return parseDatabaseURL(database, text)
	}
	u, err := url.Parse(text)
	if strings.Contains(text, "@") && (err != nil || u.User != nil) {
		return destination{}, errors.New("upstream must not hold a user name or password; the target sends its own")
	}
	if err != nil || u.Hostname() == "" {
		return destination{}, fmt.Errorf("upstream %q is not a URL such as http://127.0.0.1:8080 or postgres://127.0.0.1:5432", text)
	}
	scheme, known := schemes[u.Scheme]
	port := cmp.Or(u.Port(), scheme.port)
	prefix := strings.TrimRight(u.EscapedPath(), "/")
	switch {
	case !known:
		return destination{}, fmt.Errorf("upstream %q must start with one of %s", text, knownSchemes())
	case !isPort(port) || port == "0":
		return destination{}, fmt.Errorf("upstream %q needs a port from 1 to 65535", text)
	case u.RawQuery != "" || u.Fragment != "":
		return destination{}, errors.New("upstream cannot have a query or a fragment")
	case prefix != "" && scheme.protocol == TCP:
		return destination{}, fmt.Errorf("upstream %q is raw TCP, so it cannot have a path", text)
	}
	return destination{addr: net.JoinHostPort(u.Hostname(), port), host: u.Host, prefix: prefix, protocol: scheme.protocol, secure: scheme.secure}, nil
}

func (d destination) mayUseTLS() bool { return d.secure || d.security > wire.Plain }

// isListener reports whether d is plainly the local address addr.
func (d destination) isListener(addr string) bool {
	own, err := netip.ParseAddrPort(addr)
	to, _ := netip.ParseAddrPort(strings.Replace(d.addr, "localhost:", "127.0.0.1:", 1)) // a name matches nothing
	return err == nil && (to == own || to.Port() == own.Port() && to.Addr().IsLoopback() && own.Addr().IsUnspecified())
}

// hostPattern is a host glob with an optional port.
type hostPattern struct{ host, port string }

func parseHostPattern(text string) (hostPattern, error) {
	host, port := splitHost(text)
	if host == "" || strings.ContainsAny(text, "/@ ") || port != "" && !isPort(port) {
		return hostPattern{}, fmt.Errorf("%q is not a host or host:port, such as api.example.com or *.example.com:443", text)
	}
	return hostPattern{host, port}, nil
}

// splitHost splits a host from its port, if it has one.
func splitHost(text string) (host, port string) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host = strings.Trim(text, "[]")
	}
	return strings.ToLower(host), port
}

func (p hostPattern) matches(hostport string) bool {
	host, port := splitHost(hostport)
	return glob(p.host, host) && (p.port == "" || p.port == port)
}
