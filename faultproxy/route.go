package faultproxy

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// route decides where the request goes, and rewrites what must differ there.
func (x *exchange) route() error {
	p := x.session.proxy
	x.host = x.call.Host
	if x.call.Protocol != HTTP && strings.ContainsAny(x.request.Method+x.request.Target, " \t") {
		return errors.New("the method or the path holds a space")
	}
	if p.forwards() && x.to.addr == "" {
		return x.routeForward()
	}
	if x.request.Method == http.MethodConnect {
		return errors.New("CONNECT needs a forward proxy; list the hosts under forward")
	}
	if x.request.Target[0] != '/' && x.request.Target != "*" {
		if _, err := x.toOriginForm(); err != nil {
			return err
		}
	}
	if x.host == "" || !p.config.PreserveHost && !p.forwards() {
		x.host = x.to.host
	}
	if x.request.Target != "*" {
		x.request.Target = x.to.prefix + x.request.Target
	}
	return nil
}

// routeForward takes the destination from the request itself, as a client writes it for its HTTP_PROXY.
func (x *exchange) routeForward() error {
	x.to = destination{addr: x.request.Target, host: x.request.Target, protocol: HTTP}
	if x.request.Method == http.MethodConnect {
		x.call.Host, x.call.Path = x.request.Target, ""
	} else {
		u, err := x.toOriginForm()
		if err != nil {
			return err
		}
		scheme := schemes[u.Scheme]
		x.to.addr, x.to.host, x.to.secure = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), scheme.port)), u.Host, scheme.secure
	}
	x.request.Header = string(x.call.Header.without("Proxy-Connection", "Proxy-Authorization"))
	listed := slices.ContainsFunc(x.session.proxy.config.Forward, func(text string) bool {
		pattern, _ := parseHostPattern(text) // validated
		return pattern.matches(x.to.addr)
	})
	if !listed {
		return fmt.Errorf("%s is not among the hosts listed under forward", x.to.addr)
	}
	return nil
}

// toOriginForm turns a request for a whole URL into one for its path.
func (x *exchange) toOriginForm() (*url.URL, error) {
	u, err := url.Parse(x.request.Target)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the request names no http:// URL; a forward proxy belongs in HTTP_PROXY, not in the dependency's URL")
	}
	_, rest, _ := strings.Cut(x.request.Target, "://")
	path := ""
	if i := strings.IndexAny(rest, "/?"); i >= 0 {
		path = rest[i:]
	}
	x.request.Target = "/" + strings.TrimPrefix(path, "/")
	x.host, x.call.Host, x.call.Path = u.Host, u.Host, x.request.Target
	return u, nil
}

// opensInterception reports whether this is a CONNECT that the proxy answers itself, to see the calls inside.
func (x *exchange) opensInterception() bool {
	p := x.session.proxy
	return x.request.Method == http.MethodConnect && p.forwards() && p.serverTLS != nil && !x.refused
}
