package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/chaos/chaos/faultproxy"
)

// Calls is the address at which an intercepted service reaches the proxy's dependency: a host:port, or the path
// of a Unix socket. It is empty for a proxy that stands for no address.
func (p Proxy) Calls() string {
	switch {
	case p.Remote != nil:
		return ""
	case strings.HasPrefix(p.InsteadOf, "/"):
		return p.InsteadOf
	case p.InsteadOf == "":
		return cmp.Or(p.Socket, strings.ToLower(p.UpstreamAddr()))
	case strings.Contains(p.InsteadOf, "://"):
		return strings.ToLower(faultproxy.Config{Upstream: p.InsteadOf}.UpstreamAddr())
	}
	return strings.ToLower(p.InsteadOf)
}

func (p Proxy) validateInsteadOf() error {
	if p.InsteadOf == "" {
		return nil
	}
	if p.Remote != nil || len(p.Forward) > 0 {
		return errors.New("instead_of needs a proxy with an upstream or a stub, that runs in this process")
	}
	if _, port, err := net.SplitHostPort(p.Calls()); !strings.HasPrefix(p.InsteadOf, "/") && (err != nil || !isPort(port, 1)) {
		return errors.New("instead_of is the address that the service calls: a URL such as https://api.pay.test, a host:port, or the whole path of a Unix socket")
	}
	if u, err := url.Parse(p.InsteadOf); err == nil && strings.HasPrefix(u.Scheme, "http") && strings.Trim(u.Path, "/") != "" {
		return fmt.Errorf("instead_of takes all connections to a host, so it cannot have the path %s; use scope to leave other calls alone", u.Path)
	}
	return nil
}

// intercepts reports whether any service is intercepted.
func (s *Scenario) intercepts() bool {
	return slices.ContainsFunc(s.Services, func(service Service) bool { return service.Intercept })
}

// tlsSchemes are those whose callers begin with a TLS handshake.
var tlsSchemes = []string{"https", "tls", "rediss"}

// prepareForInterception makes the proxy answer as the address that the service calls would.
func (p *Proxy) prepareForInterception() {
	address := p.Calls()
	if address == "" {
		return
	}
	host, port, err := net.SplitHostPort(address)
	p.Intercepts = host
	if err != nil {
		p.Intercepts = address
	}
	scheme, _, isURL := strings.Cut(p.InsteadOf, "://")
	if !isURL {
		scheme, _, _ = strings.Cut(p.Upstream, "://")
	}
	secure := slices.Contains(tlsSchemes, strings.ToLower(scheme))
	if !isURL && p.InsteadOf != "" && p.Protocol() == faultproxy.HTTP {
		secure = secure && port != "80" || port == "443"
	}
	if secure && p.TLS == nil && (p.Protocol() != faultproxy.TCP || strings.HasPrefix(p.Upstream, "tls:")) {
		p.TLS = &faultproxy.TLS{}
	}
}

func (c crossCheck) checkInterception() {
	taken := map[string]string{}
	for p, n := range flawlessWithNodes(c.Proxies, c.root.Get("proxies").Entries()) {
		address := strings.NewReplacer("127.0.0.1:", "localhost:", "[::1]:", "localhost:").Replace(p.Calls())
		switch {
		case p.InsteadOf != "" && !c.intercepts():
			c.Add(n.Near("instead_of").KeyPos, "instead_of would do nothing, since no service has intercept: true")
		case c.intercepts() && address != "" && taken[address] != "":
			c.Add(n.KeyPos, "proxies %s and %s both stand for %s, so an intercepted connection could go to either; keep one, and tell its calls apart with match",
				taken[address], p.Name, address)
		}
		taken[address] = p.Name
	}
}
