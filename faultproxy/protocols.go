package faultproxy

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/chaos/chaos/faultproxy/internal/mysql"
	"github.com/chaos/chaos/faultproxy/internal/postgres"
	"github.com/chaos/chaos/faultproxy/internal/redis"
	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// Protocol is what a proxy or a call speaks.
type Protocol string

// The protocols. Only a call is ever GRPC.
const (
	TCP   Protocol = "tcp"
	HTTP  Protocol = "http"
	HTTP2 Protocol = "http2"
	GRPC  Protocol = "grpc"
)

// databases lists the protocols that plug in through package wire. Adding one takes its package and a line here.
var databases = []*wire.Protocol{
	&postgres.Protocol,
	&mysql.Protocol,
	&redis.Protocol,
}

// schemes are those of the protocols that the proxy serves by itself.
var schemes = map[string]struct {
	protocol Protocol
	port     string
	secure   bool
}{
	"http":  {HTTP, "80", false},
	"https": {HTTP, "443", true},
	"h2c":   {HTTP2, "80", false},
	"tcp":   {TCP, "", false},
	"tls":   {TCP, "", true},
}

// handler is all that differs between the protocols of a proxy.
type handler interface {
	// checkConfig and checkFault refuse what the protocol cannot do.
	checkConfig(Config) error
	checkFault(*Fault) error
	// checkMatch refuses a match that none of its calls could meet. key is what the match is called in messages.
	checkMatch(key string, m *Match) error
	// fits returns the test of whether the real failure that a fault stands for could befall a call.
	fits(Fault) func(*Statement) bool
	urlAt(c Config, addr string) string
	// newServer is called once for each proxy. What it returns serves one connection.
	newServer() func(*session)
}

func (c Config) handler() handler {
	if database := databaseOf(c.Upstream); database != nil {
		return databaseHandler{database}
	}
	if c.Protocol() == TCP {
		return tcpHandler{}
	}
	return httpHandler{}
}

// Protocol is TCP for a tcp:// or tls:// upstream, HTTP2 for h2c://, a database's for its URL, and HTTP otherwise.
// HTTP and HTTP2 proxies both take calls in HTTP/1.1, HTTP/2 and gRPC.
func (c Config) Protocol() Protocol {
	if database := databaseOf(c.Upstream); database != nil {
		return Protocol(database.Name)
	}
	if u, err := url.Parse(c.Upstream); err == nil {
		if scheme, ok := schemes[u.Scheme]; ok {
			return scheme.protocol
		}
	}
	return HTTP
}

// URLAt is the URL by which callers reach this proxy at the host:port addr. It is addr behind http://, https://
// or tcp://, and always http:// for a forward proxy. For a database it is the upstream's URL with only the
// address changed, so it may hold a password.
func (c Config) URLAt(addr string) string { return c.handler().urlAt(c, addr) }

// CheckMatch reports why no call through a proxy with this configuration could meet m, or nil if one could.
func (c Config) CheckMatch(m Match) error { return c.handler().checkMatch("match", &m) }

func knownSchemes() string {
	all := slices.Sorted(maps.Keys(schemes))
	for _, database := range databases {
		all = append(all, database.Schemes[0])
	}
	return strings.Join(all, "://, ") + "://"
}

// checkMatchKeys refuses the keys of m that a protocol's calls do not have.
func checkMatchKeys(key string, m *Match, protocol string, known []string) error {
	for _, given := range m.keys() {
		if !slices.Contains(known, given) {
			return fmt.Errorf("%s cannot use %s, because this proxy speaks %s; its calls have %s", key, given, protocol, strings.Join(known, ", "))
		}
	}
	return nil
}

func fitsAll(*Statement) bool { return true }
