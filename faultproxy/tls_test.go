package faultproxy_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chaos/chaos/faultproxy"
)

func trusting(a *faultproxy.Authority) *tls.Config { return &tls.Config{RootCAs: a.Pool()} }

// secureOrigin answers with the HTTP version and the SNI name that it was asked in.
func secureOrigin(t *testing.T, a *faultproxy.Authority, http2 bool, auth tls.ClientAuthType) *httptest.Server {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, strings.TrimSpace(r.Proto+" "+r.TLS.ServerName))
	}))
	server.EnableHTTP2, server.Config.ErrorLog = http2, log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{must(a.Issue("shop"))}, ClientAuth: auth, ClientCAs: a.Pool()}
	if http2 {
		server.TLS.NextProtos = []string{"h2", "http/1.1"}
	}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

// pemFiles writes ca.pem, cert.pem and key.pem, and returns their folder.
func pemFiles(t *testing.T, a *faultproxy.Authority) string {
	dir, pair := t.TempDir(), must(a.Issue())
	for name, data := range map[string][]byte{
		"ca.pem":   a.PEM(),
		"cert.pem": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}),
		"key.pem":  pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))}),
	} {
		check(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	return dir
}

func TestTLSOnBothSidesKeepsTheVersion(t *testing.T) {
	a := must(faultproxy.NewAuthority())
	for _, c := range []struct {
		caller, upstream bool
		want             string
	}{{true, true, "HTTP/2.0"}, {true, false, "HTTP/1.1"}, {false, true, "HTTP/1.1"}} {
		r := start(t, Config{Upstream: secureOrigin(t, a, c.upstream, tls.NoClientCert).URL, TLS: &faultproxy.TLS{}, Authority: a})
		client := r.client(c.caller)
		for range 2 {
			equal(t, "version at the upstream", must(tryFetch(client, r.URL())), c.want)
		}
	}
}

func TestUpstreamIsVerified(t *testing.T) {
	a := must(faultproxy.NewAuthority())
	config := Config{Upstream: secureOrigin(t, a, false, tls.RequireAndVerifyClientCert).URL, Dir: pemFiles(t, a), PreserveHost: true}
	r := start(t, config)
	r.dial().send(get).expectEnd(faultproxy.Reset)
	if cause := r.ended(1, faultproxy.UpstreamError).Cause; !strings.Contains(cause, "certificate") {
		t.Errorf("cause %q", cause)
	}
	for _, settings := range []faultproxy.UpstreamTLS{{CA: "ca.pem"}, {Insecure: true}} {
		settings.Cert, settings.Key = "cert.pem", "key.pem"
		config.UpstreamTLS = &settings
		_, body := start(t, config).dial().send(get).response()
		equal(t, "version and name", body, "HTTP/1.1 shop")
	}
}

func TestClientCertificatesCanBeRequired(t *testing.T) {
	a := must(faultproxy.NewAuthority())
	config := newOrigin(t, hello).config("http")
	config.Dir, config.TLS = pemFiles(t, a), &faultproxy.TLS{Cert: "cert.pem", Key: "key.pem", ClientCA: "ca.pem"}
	r := start(t, config)
	client, settings := r.client(false), trusting(a)
	client.Transport.(*http.Transport).TLSClientConfig = settings
	// An HTTP client may trip over the closed connection before it reads the reason.
	conn := must(tls.Dial("tcp", r.Addr(), settings))
	defer conn.Close()
	_, err := conn.Read(make([]byte, 1))
	failsWith(t, err, "certificate required")
	settings.Certificates = []tls.Certificate{must(a.Issue())}
	equal(t, "body", must(tryFetch(client, r.URL())), "hello")
}

func TestHandshakeFaultsReachPooledCallers(t *testing.T) {
	config := newOrigin(t, hello).config("http")
	config.TLS = &faultproxy.TLS{}
	for flaw, want := range map[faultproxy.Handshake]string{
		faultproxy.Expired: "expired", faultproxy.WrongHost: "wrong-host.invalid", faultproxy.Untrusted: "unknown authority",
	} {
		r := start(t, config)
		settings := trusting(r.Authority())
		settings.ServerName, settings.ClientSessionCache = "payments.internal", tls.NewLRUClientSessionCache(1)
		pooled := tls.Client(r.dial(), settings)
		must(io.WriteString(pooled, get))
		r.ended(1, faultproxy.Completed)
		r.set(Fault{TLS: flaw})
		equal(t, "the pooled connection got its answer and was closed", strings.HasSuffix(string(must(io.ReadAll(pooled))), "hello"), true)
		failsWith(t, tls.Client(r.dial(), settings).Handshake(), want)
		equal(t, "fault", r.ended(2, faultproxy.Dropped).Hits[0].Fault, "tls "+string(flaw))
	}
}

func TestStalledHandshake(t *testing.T) {
	config := echoServer(t)
	config.TLS = &faultproxy.TLS{}
	r := start(t, config, Fault{TLS: faultproxy.Stall})
	settings := trusting(r.Authority())
	settings.ServerName = "localhost"
	impatient, patient := r.dial(), tls.Client(r.dial(), settings)
	go func() { _ = tls.Client(impatient, settings).Handshake() }()
	go func() { _ = patient.Handshake() }()
	equal(t, "effect", r.await(faultproxy.Held, 2).Holds[0].Effect, "tls")
	check(t, impatient.Close())
	r.ended(1, faultproxy.HungUp)
	r.set()
	must(io.WriteString(patient, "ping"))
	check(t, patient.CloseWrite())
	equal(t, "echo", string(must(io.ReadAll(patient))), "ping")
}

func TestRawTCPToATLSUpstream(t *testing.T) {
	a := must(faultproxy.NewAuthority())
	upstream := secureOrigin(t, a, false, tls.NoClientCert)
	_, body := start(t, Config{Upstream: "tls://" + upstream.Listener.Addr().String(), Authority: a}).dial().send(get).response()
	equal(t, "body", body, "HTTP/1.1")
}

func TestHandshakeFaultHitsOnlyItsFirstConnections(t *testing.T) {
	config := echoServer(t)
	config.TLS = &faultproxy.TLS{}
	r := start(t, config)
	settings := trusting(r.Authority())
	settings.ServerName = "localhost"
	pooled := tls.Client(r.dial(), settings)
	must(io.WriteString(pooled, "a"))
	must(pooled.Read(make([]byte, 1)))
	r.set(Fault{TLS: faultproxy.Expired, First: 1})
	equal(t, "hits on the pooled connection", len(r.ended(1, faultproxy.Dropped).Hits), 1)
	failsWith(t, tls.Client(r.dial(), settings).Handshake(), "expired")
	check(t, tls.Client(r.dial(), settings).Handshake())
}
