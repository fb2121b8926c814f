package faultproxy

import (
	"cmp"
	"net"
	"net/url"
	"regexp"
	"strings"

	"github.com/chaos/chaos/faultproxy/internal/http1"
)

// linkTarget finds the URLs of a Link header.
var linkTarget = regexp.MustCompile(`<[^<>]*>`)

// keepInside rewrites the URLs by which the upstream names itself, so that a caller who follows one still meets the
// proxy. Callers of a forward proxy do so anyway.
func (x *exchange) keepInside(r *response) {
	p := x.session.proxy
	if p.config.Upstream == "" || !namesURLs(Header(r.Header)) {
		return
	}
	var header strings.Builder
	for line := range strings.Lines(r.Header) {
		name, value, _ := strings.Cut(line, ":")
		switch strings.ToLower(name) {
		case "location", "content-location", "operation-location":
			target := strings.TrimSpace(value)
			inside, leaves := x.throughProxy(target)
			value = strings.Replace(value, target, inside, 1)
			if leaves && r.Status/100 == 3 && x.call.inScope() {
				x.session.reportUnseen(redirectLeaves, Call{
					Protocol: x.call.Protocol, Method: x.call.Method, Host: x.call.Host, Path: x.call.Path, Header: x.call.Header,
				})
			}
		case "link":
			value = linkTarget.ReplaceAllStringFunc(value, func(target string) string {
				inside, _ := x.throughProxy(strings.Trim(target, "<>"))
				return "<" + inside + ">"
			})
		default:
			header.WriteString(line)
			continue
		}
		header.WriteString(name + ":" + value)
	}
	r.Header = header.String()
}

const redirectLeaves = "the upstream redirected to itself with another scheme, or outside the path of its URL, so the next call " +
	"goes round the proxy; give the proxy an upstream that covers the redirect's target"

func namesURLs(h Header) bool {
	for line := range strings.Lines(string(h)) {
		name, _, _ := strings.Cut(line, ":")
		if http1.Is(name, "Link") || http1.Is(name[max(0, len(name)-len("Location")):], "Location") {
			return true
		}
	}
	return false
}

// throughProxy returns the URL by which the caller reaches target. It leaves if it names the upstream in a way
// that no call through the proxy can.
func (x *exchange) throughProxy(target string) (inside string, leaves bool) {
	// Only the start is parsed, since the rest must stay byte for byte and may not be well escaped.
	origin, rest := splitOrigin(target)
	u, err := url.Parse(origin)
	if err != nil || origin == "" && !strings.HasPrefix(rest, "/") {
		return target, false
	}
	scheme := httpScheme(x.to.secure)
	if origin != "" && !x.isUpstream(u, cmp.Or(u.Scheme, scheme)) {
		return target, false
	}
	path, underPrefix := strings.CutPrefix(rest, x.to.prefix)
	underPrefix = underPrefix && (path == "" || strings.ContainsAny(path[:1], "/?#"))
	switch {
	case origin == "" && !underPrefix:
		return scheme + "://" + x.to.host + rest, true
	case origin == "" && !strings.HasPrefix(path, "//"):
		return "/" + strings.TrimPrefix(path, "/"), false
	case cmp.Or(u.Scheme, scheme) != scheme || !underPrefix:
		return target, !strings.EqualFold(u.Host, x.call.Host)
	}
	return x.callersOrigin() + path, false
}

// splitOrigin cuts a URL before its path. The origin is empty if it names no host.
func splitOrigin(target string) (origin, rest string) {
	scheme, after, found := strings.Cut(target, "//")
	if !found || scheme != "" && !strings.EqualFold(scheme, "http:") && !strings.EqualFold(scheme, "https:") {
		return "", target
	}
	end := strings.IndexAny(after+"/", "/?#")
	return scheme + "//" + after[:end], after[end:]
}

// isUpstream also knows the upstream by the Host that it was sent, and by the usual port of the other scheme.
func (x *exchange) isUpstream(u *url.URL, scheme string) bool {
	host, port := splitHost(u.Host)
	ownHost, ownPort := splitHost(x.to.addr)
	port = cmp.Or(port, schemes[scheme].port)
	samePort := port == ownPort || port == schemes[scheme].port && ownPort == schemes[httpScheme(x.to.secure)].port
	return strings.EqualFold(u.Host, x.host) || samePort && (host == ownHost || isLoopback(host) && isLoopback(ownHost))
}

func isLoopback(host string) bool {
	ip := net.ParseIP(host)
	return host == "localhost" || ip.Equal(net.IPv4(127, 0, 0, 1)) || ip.Equal(net.IPv6loopback) || ip.IsUnspecified()
}

// callersOrigin is the proxy as the caller knows it. A caller that sets the upstream's Host by hand gets its address.
func (x *exchange) callersOrigin() string {
	host := x.call.Host
	if host == "" || strings.EqualFold(host, x.to.host) {
		host = x.session.socket.LocalAddr().String()
	}
	return httpScheme(x.session.secured.Load() != nil) + "://" + host
}

func httpScheme(secure bool) string {
	if secure {
		return "https"
	}
	return "http"
}
