package faultproxy_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/chaos/chaos/faultproxy"
)

const ok = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"

func TestHTTP1PassesTheSameBytes(t *testing.T) {
	upstream := listen(t)
	client := start(t, upstream.config("http")).dial().send(get)
	server := upstream.next().expect(get).send(ok)
	client.expect(ok)
	huge := "X-Huge: " + strings.Repeat("h", 70_000) + "\r\n"
	for _, exchange := range [][2]string{
		{"GET /a%2Fb/../c?x=%zz&&y HTTP/1.1\r\nx-b: 1\r\nhOsT: shop\r\nX-A:  2 \r\nx-b: 3\r\nConnection: keep-alive, x-b\r\n\r\n",
			"HTTP/1.1 299 Odd  Words\r\nset-cookie: b\r\nZ:1\r\nSet-Cookie: a\r\ncontent-length: 0\r\n\r\n"},
		{"POST / HTTP/1.1\r\nHost: shop\r\nTransfer-Encoding: chunked\r\nTrailer: X-Sum\r\n\r\n3\r\nabc\r\n0\r\nX-Sum: 1\r\n\r\n",
			"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nTrailer: X-Sum\r\n\r\n2\r\nok\r\n0\r\nX-Sum: 2\r\n\r\n"},
		{"POST / HTTP/1.1\r\nHost: shop\r\nContent-Type: a/b\r\nContent-Type: c/d\r\nContent-Length: 2\r\ncontent-length:2\r\n\r\nab",
			"HTTP/1.1 200 OK\r\nContent-Type: a/b\r\nContent-Type: c/d\r\nContent-Length: 2\r\nContent-Length: 2\r\n\r\nok"},
		{"GET / HTTP/1.1\r\nHost: shop\r\nUser-Agent: a\r\nUser-Agent: b\r\nTrailer: Authorization\r\n\r\n",
			"HTTP/1.1 200 OK\r\nTrailer: Content-Type\r\nX Odd: folded\r\n twice\r\nContent-Length: 0\r\n\r\n"},
		{"HEAD / HTTP/1.1\r\nHost: shop\r\n\r\n", "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n"},
		{"HEAD / HTTP/1.1\r\nHost: shop\r\n\r\n", "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"},
		{"HEAD / HTTP/1.1\r\nHost: shop\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\n"},
		{get, "HTTP/1.1 304 Not Modified\r\nContent-Length: 99\r\n\r\n"},
		{get, "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 204 No Content\r\n\r\n"},
		{get, "HTTP/1.1 302 Found\r\nLocation: /elsewhere\r\nContent-Length: 0\r\n\r\n"},
		{"OPTIONS * HTTP/1.1\r\nHost: shop\r\n" + huge + "\r\n", "HTTP/1.1 200 OK\r\n" + huge + "Content-Length: 0\r\n\r\n"},
		{"GET / HTTP/1.0\r\nHost: shop\r\n\r\n", "HTTP/1.0 200 OK\r\n\r\nuntil the end"},
	} {
		client.send(exchange[0])
		server.expect(exchange[0]).send(exchange[1])
		client.expect(exchange[1])
	}
	check(t, server.Close())
	client.expectEnd(faultproxy.Close)
}

func TestHostAndPathBecomeTheUpstreams(t *testing.T) {
	upstream := listen(t)
	addr := upstream.Addr().String()
	start(t, Config{Upstream: "http://" + addr + "/v2/"}).dial().send("\r\nGET /pay?x HTTP/1.1\nHost: shop\n\n")
	upstream.next().expect("GET /v2/pay?x HTTP/1.1\r\nHost: " + addr + "\r\n\r\n")
}

func TestContinue(t *testing.T) {
	const head, proceed = "PUT / HTTP/1.1\r\nHost: shop\r\nExpect: 100-continue\r\nContent-Length: 4\r\n\r\n", "HTTP/1.1 100 Continue\r\n\r\n"
	upstream := listen(t)
	r := start(t, upstream.config("http"))
	client := r.dial().send(head)
	server := upstream.next().expect(head).send(proceed)
	client.expect(proceed).send("data")
	server.expect("data").send(ok)
	client.expect(ok)

	r.set(failure(503))
	status, _ := client.send(head).expect(proceed).send("data").response()
	equal(t, "status", status, 503)

	r.set()
	const tooLarge = "HTTP/1.1 413 Too Large\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"
	client.send(head)
	server.expect(head).send(tooLarge)
	client.expect(tooLarge).expectEnd(faultproxy.Close)
}

func TestPipelinedRequestsKeepTheirOrder(t *testing.T) {
	r := start(t, newOrigin(t, hello).config("http"), Fault{Hang: true, First: 1},
		with(failure(503), func(f *Fault) { f.ID, f.Match = "second", &faultproxy.Match{Path: "/2"} }))
	client := r.dial().send(get + strings.Replace(get, "/", "/2", 1))
	r.await(faultproxy.Held, 1)
	r.set(r.Faults()[1])
	for _, want := range []int{200, 503} {
		status, _ := client.response()
		equal(t, "status", status, want)
	}
}

func TestAmbiguousRequestsAreRefused(t *testing.T) {
	upstream := newOrigin(t, hello)
	r := start(t, upstream.config("http"))
	for i, headers := range []string{
		"Content-Length: 5\r\nTransfer-Encoding: chunked",
		"Transfer-Encoding: chunked\r\nContent-Length: 5",
		"Content-Length: 5\r\nContent-Length: 6",
		"Content-Length: +5",
		"Content-Length : 5",
		"Transfer-Encoding: identity",
		"Transfer-Encoding: gzip, chunked",
		"X-A: 1\r\n Content-Length: 5",
		"X-A: 1\rContent-Length: 5",
		"Host: other",
		"X-A: " + strings.Repeat("a", 1<<20),
	} {
		client := r.dial().send("POST / HTTP/1.1\r\nHost: shop\r\n" + headers + "\r\n\r\n0\r\n\r\n")
		status, _ := client.response()
		equal(t, headers, status, 400)
		client.expectEnd(faultproxy.Close)
		r.ended(i+1, faultproxy.Rejected)
	}
	equal(t, "requests that the upstream saw", upstream.requests.Load(), 0)
}

func TestUpstreamFailuresArePassedOnAndNeverReplayed(t *testing.T) {
	upstream := listen(t)
	r := start(t, upstream.config("http"))
	for i, how := range []faultproxy.Drop{faultproxy.Close, faultproxy.Reset} {
		client := r.dial().send(get)
		server := upstream.next().expect(get).send(ok)
		client.expect(ok).send(get)
		if server.expect(get); how == faultproxy.Reset {
			server.reset()
		}
		_ = server.Close()
		client.expectEnd(how)
		call := r.ended(2*i+2, faultproxy.UpstreamError)
		equal(t, "reused", call.Reused, true)
		equal(t, "hits", len(call.Hits), 0)
	}
	check(t, upstream.Close())
	r.dial().send(get).expectEnd(faultproxy.Reset)
	if cause := r.ended(5, faultproxy.UpstreamError).Cause; !strings.Contains(cause, "refused") {
		t.Errorf("cause %q", cause)
	}
}

func TestUpgradeBecomesATunnelUnderFaults(t *testing.T) {
	const (
		upgrade  = "GET /chat HTTP/1.1\r\nHost: shop\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
		switched = "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\nwelcome"
	)
	upstream := listen(t)
	r := start(t, upstream.config("http"))
	client := r.dial().send(upgrade + "early")
	server := upstream.next().expect(upgrade).send(switched).expect("early")
	client.expect(switched)
	r.set(Fault{Error: &faultproxy.Reply{Status: 503}, First: 1})
	client.send("a")
	server.expect("a")
	equal(t, "the tunnel left the error to a request", statuses(t, r, 1), "5")
	r.set(Fault{Hang: true, Match: &faultproxy.Match{Path: "/chat"}})
	client.send("ping")
	r.await(faultproxy.Held, 1)
	r.set()
	server.expect("ping")
	r.set(Fault{Drop: faultproxy.Reset})
	client.expectEnd(faultproxy.Reset)
	equal(t, "status", r.ended(2, faultproxy.Dropped).Status, 101)
}

func TestUpgradeToH2CIsDeclined(t *testing.T) {
	upstream := listen(t)
	start(t, upstream.config("http")).dial().
		send("GET / HTTP/1.1\r\nHost: shop\r\nConnection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AA\r\n\r\n")
	upstream.next().expect(get)
}

func TestLargeBodiesAndTrailersCrossVersions(t *testing.T) {
	text := string(randomBytes(1, 3<<20))
	eachVersion(t, func(t *testing.T, http2 bool, scheme string) {
		r := start(t, newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
			body := must(io.ReadAll(r.Body))
			w.Header().Set("Trailer", "X-Sum")
			w.Header().Set("X-Target", r.RequestURI)
			_, _ = w.Write(body)
			w.Header().Set("X-Sum", r.Trailer.Get("X-Sum"))
		}).config(scheme))
		request := must(http.NewRequest(http.MethodPut, r.URL()+"//a%2Fb?c", io.MultiReader(strings.NewReader(text))))
		request.Trailer = http.Header{"X-Sum": {"42"}}
		answer := must(r.client(http2).Do(request))
		equal(t, "the body is whole", readBody(t, answer) == text, true)
		equal(t, "target", answer.Header.Get("X-Target"), "//a%2Fb?c")
		equal(t, "trailer", answer.Trailer.Get("X-Sum"), "42")
		call := r.ended(1, faultproxy.Completed)
		equal(t, "bytes", [2]int64{call.BytesUp, call.BytesDown}, [2]int64{3 << 20, 3 << 20})
	})
}

func TestBrokenUpstreamStreamSparesTheCallersOtherStreams(t *testing.T) {
	for _, scheme := range []string{"http", "h2c"} {
		r := start(t, newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
			if hello(w, r); r.URL.Path == "/broken" {
				_ = http.NewResponseController(w).Flush()
				panic(http.ErrAbortHandler)
			}
		}).config(scheme))
		client := r.client(true)
		body, err := tryFetch(client, r.URL()+"/broken")
		equal(t, "what came before the break", body, "hello")
		failsWith(t, err, "stream error")
		r.ended(1, faultproxy.UpstreamError)
		fetch(t, client, r.URL())
		equal(t, "the connection lived on", r.ended(2, faultproxy.Completed).Reused, true)
	}
}
