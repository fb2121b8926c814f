package faultproxy

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// jdbc begins the URLs of Java's drivers.
const jdbc = "jdbc:"

// databaseOf returns the protocol of a database's URL, or nil. The scheme may name a driver, as in
// postgresql+psycopg2:// or jdbc:mysql://, since users paste the URL that their service has.
func databaseOf(upstream string) *wire.Protocol {
	scheme, _, _ := strings.Cut(strings.TrimPrefix(upstream, jdbc), "://")
	scheme, _, _ = strings.Cut(strings.ToLower(scheme), "+")
	for _, database := range databases {
		if slices.Contains(database.Schemes, scheme) || scheme != "" && scheme == database.TLSScheme {
			return database
		}
	}
	return nil
}

// parseDatabaseURL never quotes the URL in an error, since it may hold a password.
func parseDatabaseURL(database *wire.Protocol, text string) (destination, error) {
	example := database.Schemes[0] + "://app:password@127.0.0.1:" + database.Port
	u, err := url.Parse(strings.TrimPrefix(text, jdbc))
	switch {
	case err != nil || strings.Contains(u.Path+u.Fragment, "@") && u.User == nil:
		return destination{}, fmt.Errorf("upstream is not a URL such as %s; in a password, write characters such as / # ? and %% as %%2F %%23 %%3F and %%25", example)
	case u.Hostname() == "":
		return destination{}, fmt.Errorf("upstream needs the server's host, as in %s", example)
	case strings.Contains(u.Host, ","):
		return destination{}, fmt.Errorf("upstream lists several hosts; give each %s server a proxy of its own", database.Title)
	}
	port := cmp.Or(u.Port(), database.Port)
	if !isPort(port) || port == "0" {
		return destination{}, fmt.Errorf("upstream needs a port from 1 to 65535, as in %s", example)
	}
	to := destination{addr: net.JoinHostPort(u.Hostname(), port), protocol: Protocol(database.Name), secure: u.Scheme == database.TLSScheme}
	if database.Security != nil {
		to.security, err = database.Security(u)
	} else if to.secure {
		to.security = wire.Verified
	}
	return to, err
}

func (h databaseHandler) urlAt(c Config, addr string) string {
	rest, isJDBC := strings.CutPrefix(c.Upstream, jdbc)
	u, err := url.Parse(rest)
	if err != nil {
		u = &url.URL{Scheme: h.Schemes[0]} // Validate reports it
	}
	u.Host = addr
	if h.TLSScheme != "" && c.servesTLS() {
		u.Scheme = h.TLSScheme
	} else if u.Scheme == h.TLSScheme {
		u.Scheme = h.Schemes[0]
	}
	if isJDBC {
		return jdbc + u.String()
	}
	return u.String()
}
