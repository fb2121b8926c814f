package faultproxy_test

import (
	"crypto/tls"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/chaos/chaos/faultproxy"
)

func TestForwardProxyReachesOnlyListedHosts(t *testing.T) {
	listed, unlisted := listen(t), newOrigin(t, hello)
	host, other := listed.Addr().String(), unlisted.Listener.Addr().String()
	r := start(t, Config{Forward: []string{host}})
	client := r.dial().send("GET http://" + host + "?q HTTP/1.1\r\nHost: " + other + "\r\nProxy-Connection: keep-alive\r\nProxy-Authorization: x\r\n\r\n")
	listed.next().expect("GET /?q HTTP/1.1\r\nHost: " + host + "\r\n\r\n").send(ok)
	client.expect(ok)
	equal(t, "host", r.ended(1, faultproxy.Completed).Host, host)

	for i, line := range []string{"GET http://" + other + "/", "GET http://" + host + "@" + other + "/", "CONNECT " + other, "GET /"} {
		status, _ := r.dial().send(line + " HTTP/1.1\r\nHost: " + host + "\r\n\r\n").response()
		equal(t, line, status, 403)
		r.ended(i+2, faultproxy.Rejected)
	}
	equal(t, "requests that reached the unlisted host", unlisted.requests.Load(), 0)
}

func TestConnectNeedsAForwardProxy(t *testing.T) {
	upstream := newOrigin(t, hello)
	host := upstream.Listener.Addr().String()
	status, _ := start(t, upstream.config("http")).dial().send("CONNECT " + host + " HTTP/1.1\r\nHost: " + host + "\r\n\r\n").response()
	equal(t, "status", status, 403)
}

func TestTunnelsAreFaultedByHost(t *testing.T) {
	a := must(faultproxy.NewAuthority())
	sick, well := secureOrigin(t, a, true, tls.NoClientCert), secureOrigin(t, a, true, tls.NoClientCert)
	r := start(t, Config{Forward: []string{"127.0.0.*"}, Authority: a})
	client := r.client(true)
	client.Transport.(*http.Transport).Proxy = http.ProxyURL(must(url.Parse(r.URL())))
	equal(t, "body", must(tryFetch(client, sick.URL)), "HTTP/2.0")

	r.set(Fault{Drop: faultproxy.Reset, Match: &faultproxy.Match{Host: sick.Listener.Addr().String()}})
	equal(t, "the open tunnel's method", r.ended(1, faultproxy.Dropped).Method, "CONNECT")
	client.CloseIdleConnections() // or it may try the dead tunnel, before it has seen the reset
	_, err := tryFetch(client, sick.URL)
	failsWith(t, err, "reset")
	r.ended(2, faultproxy.Dropped)
	equal(t, "body from the other host", must(tryFetch(client, well.URL)), "HTTP/2.0")
}

func TestForwardProxyWithTLSSeesInsideTunnels(t *testing.T) {
	a := must(faultproxy.NewAuthority())
	upstream := secureOrigin(t, a, true, tls.NoClientCert)
	for http2, version := range map[bool]string{false: "HTTP/1.1", true: "HTTP/2.0"} {
		r := start(t, Config{Forward: []string{upstream.Listener.Addr().String()}, TLS: &faultproxy.TLS{}, Authority: a},
			with(failure(503), func(f *Fault) { f.Match = &faultproxy.Match{Host: "127.0.0.1", Path: "/pay"} }))
		client := r.client(http2)
		client.Transport.(*http.Transport).Proxy = http.ProxyURL(must(url.Parse(r.URL())))
		equal(t, "body", must(tryFetch(client, upstream.URL)), version)
		status, _ := fetch(t, client, upstream.URL+"/pay")
		equal(t, "status", status, 503)
		equal(t, "calls", len(r.Calls()), 2)
		equal(t, "host", r.Calls()[1].Host, strings.TrimPrefix(upstream.URL, "https://"))
	}
}
