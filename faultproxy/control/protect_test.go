package control

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chaos/chaos/faultproxy"
)

const (
	addFault = "POST /v1/proxies/pay/faults"
	hang     = `{"fault": {"hang": true}}`
)

func says(text string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Write([]byte(text)) })
}

func TestBeyondLoopbackNeedsATokenOrOpen(t *testing.T) {
	for _, addr := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		if _, err := Serve(&Registry{}, Options{Addr: addr}); !errors.Is(err, ErrUnprotected) {
			t.Errorf("%s: %v", addr, err)
		}
	}
}

func TestToken(t *testing.T) {
	r := newRig(t, Options{Token: "sesame", Extra: says("extra"), Page: says("page")})
	for _, route := range []string{addFault, "GET /v1/proxies", "GET /metrics", "GET /v1/proxies/pay/calls", "GET /proxies", "POST /ui/"} {
		r.api(route, hang, 401, "CHAOS_TOKEN")
		r.api(route, hang, 401, "", "Authorization: Bearer sesam")
	}
	r.api("GET /ui/../v1/proxies", "", 401, "")
	r.api("GET /v1/health", "", 200, "ok")
	r.api("GET /", "", 200, "page")
	r.api("GET /proxies", "", 200, "extra", "Authorization: bearer sesame", "Host: shop.staging")
	r.api("GET /v1/proxies", "", 200, "pay", "Authorization: Basic dXNlcjpzZXNhbWU=")
	r.wantCall(200)
}

func TestOtherOriginsAndHostNames(t *testing.T) {
	r := newRig(t, Options{Extra: says("extra"), Hosts: []string{"chaos.test"}})
	for _, route := range []string{addFault, "POST /reset"} {
		r.api(route, hang, 403, "origins", "Origin: http://other.test")
		r.api(route, hang, 403, "origins", "Origin: null")
		r.api(route, hang, 403, "origins", "Sec-Fetch-Site: same-site")
		r.api(route, hang, 403, "rebound.test", "Host: rebound.test:8474", "Origin: http://rebound.test:8474")
	}
	r.api("GET /v1/proxies/pay/calls", "", 403, "origins", "Sec-Fetch-Site: cross-site")
	r.api("GET /v1/proxies", "", 403, "--allow-host", "Host: localhost.other.test")
	for _, host := range []string{"localhost:8474", "[::1]:8474", "CHAOS.test."} {
		r.api("GET /v1/proxies", "", 200, "pay", "Host: "+host)
	}
	r.wantCall(200)

	open := newRig(t, Options{Open: true})
	open.api("GET /v1/proxies", "", 200, "pay", "Host: toxiproxy:8474")
	open.api("GET /v1/proxies", "", 403, "", "Host: rebound.test", "User-Agent: Mozilla/5.0")
	open.api(addFault, hang, 403, "", "Host: rebound.test", "Origin: http://rebound.test")
}

func TestBodiesAreBounded(t *testing.T) {
	r := newRig(t, Options{})
	r.api(addFault, strings.Repeat(" ", maxBody+1), 413, "at most", "Expect: 100-continue")
	for range maxFaults {
		r.api(addFault, hang, 201, "")
	}
	r.api(addFault, hang, 429, "at most")
}

func TestConnectionsAreBounded(t *testing.T) {
	r := newRig(t, Options{})
	var idle net.Conn
	for range maxConnections {
		conn, err := net.Dial("tcp", strings.TrimPrefix(r.server.URL(), "http://"))
		r.must(err)
		defer conn.Close()
		idle = conn
	}
	impatient := http.Client{Transport: caller.Transport, Timeout: 100 * time.Millisecond}
	if response, err := impatient.Get(r.server.URL() + healthPath); err == nil {
		response.Body.Close()
		t.Fatal("one connection too many was served")
	}
	r.wantCall(200)
	r.must(idle.Close())
	r.api("GET "+healthPath, "", 200, "ok")
}

func TestTLS(t *testing.T) {
	authority, err := faultproxy.NewAuthority()
	if err != nil {
		t.Fatal(err)
	}
	cert, err := authority.Issue()
	r := newRig(t, Options{Token: "sesame", TLS: &tls.Config{Certificates: []tls.Certificate{cert}}})
	r.must(err)
	if _, err := r.client.Proxies(t.Context()); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("without the authority: %v", err)
	}
	file := filepath.Join(t.TempDir(), "ca.pem")
	r.must(os.WriteFile(file, authority.PEM(), 0o600))
	client, err := NewClient(strings.Replace(r.server.URL(), "://", "://me:sesame@", 1), "", file)
	r.must(err)
	defer client.Close()
	if proxies, err := client.Proxies(t.Context()); err != nil || len(proxies) != 1 || client.URL() != r.server.URL() {
		t.Errorf("%s has %v, %v", client.URL(), proxies, err)
	}
}
