package faultproxy_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chaos/chaos/faultproxy"
)

func TestErrorReplacesTheAnswer(t *testing.T) {
	eachVersion(t, func(t *testing.T, http2 bool, scheme string) {
		upstream := newOrigin(t, hello)
		reply := Fault{ID: "busy", Error: &faultproxy.Reply{
			Status: 429, Body: `{"slow":"down"}`, RetryAfter: 1500 * time.Millisecond, Headers: map[string]string{"x-why": "load"},
		}}
		r := start(t, upstream.config(scheme))
		for i, where := range []faultproxy.Placement{faultproxy.AtRequest, faultproxy.AtResponse} {
			r.set(at(where, reply))
			answer := must(r.client(http2).Post(r.URL(), "text/plain", strings.NewReader("order")))
			equal(t, "body", readBody(t, answer), reply.Error.Body)
			equal(t, "head", fmt.Sprint(answer.StatusCode, answer.Header["Retry-After"], answer.Header["X-Why"], answer.Header["Content-Type"]),
				"429 [2] [load] [application/json]")
			call := r.ended(i+1, faultproxy.Completed)
			equal(t, "requests that the upstream saw", upstream.requests.Load(), int64(i))
			equal(t, "statuses", [2]int{call.Status, call.UpstreamStatus}, [2]int{429, 200 * i})
			equal(t, "never forwarded", call.Forwarded.IsZero(), i == 0)
			equal(t, "retry after", call.RetryAfter, 2*time.Second)
			equal(t, "fault", call.Hits[0].Fault, "busy")
		}
	})
}

func TestHeldCallGoesOnWhenTheFaultEnds(t *testing.T) {
	eachVersion(t, func(t *testing.T, http2 bool, scheme string) {
		r := start(t, newOrigin(t, hello).config(scheme))
		n := 0
		for _, fault := range []Fault{{Hang: true}, latency(time.Hour)} {
			for _, where := range []faultproxy.Placement{faultproxy.AtRequest, faultproxy.AtResponse, faultproxy.AtBody} {
				n++
				r.set(at(where, fault))
				answers := make(chan *http.Response, 1)
				go func() { answers <- must(r.client(http2).Get(r.URL())) }()
				held := r.await(faultproxy.Held, n)
				equal(t, "the upstream has answered", held.UpstreamStatus == 200, where != faultproxy.AtRequest)
				equal(t, "the caller has a status", held.Status == 200, where == faultproxy.AtBody)
				if where == faultproxy.AtBody {
					answers <- <-answers // the head arrives while the body is held
				}
				r.set()
				equal(t, "body", readBody(t, <-answers), "hello")
				equal(t, "never released", r.ended(n, faultproxy.Completed).Holds[0].Released.IsZero(), false)
			}
		}
	})
}

func TestHangUpIsSeenWhereverTheCallWaits(t *testing.T) {
	eachVersion(t, func(t *testing.T, http2 bool, scheme string) {
		arrived, freed := make(chan bool), make(chan bool)
		r := start(t, newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/slow" {
				arrived <- true
				<-r.Context().Done()
				freed <- true
			}
			hello(w, r)
		}).config(scheme))
		call := func(path, body string) context.CancelFunc {
			ctx, cancel := context.WithCancel(t.Context())
			request := must(http.NewRequestWithContext(ctx, http.MethodPost, r.URL()+path, strings.NewReader(body)))
			go func() { _, _ = r.client(http2).Do(request) }()
			return cancel
		}
		faults := []Fault{{Hang: true}, at(faultproxy.AtResponse, latency(time.Hour)), at(faultproxy.AtBody, Fault{Hang: true})}
		for i, fault := range faults {
			r.set(fault)
			cancel := call("/", strings.Repeat("x", 20_000))
			r.await(faultproxy.Held, i+1)
			cancel()
			equal(t, "never released", r.ended(i+1, faultproxy.HungUp).Holds[0].Released.IsZero(), true)
		}
		r.set()
		cancel := call("/slow", "")
		<-arrived
		cancel()
		r.ended(len(faults)+1, faultproxy.HungUp)
		<-freed
	})
}

func TestHangUpIsSeenBehindAnUnreadBody(t *testing.T) {
	needsLinux(t)
	r := start(t, newOrigin(t, hello).config("http"), Fault{Hang: true})
	client := r.dial().send("POST / HTTP/1.1\r\nHost: shop\r\nContent-Length: 999999999\r\n\r\n")
	check(t, client.SetWriteDeadline(time.Now().Add(200*time.Millisecond)))
	_, err := client.Write(make([]byte, 32<<20))
	failsWith(t, err, "timeout")
	check(t, client.Close())
	r.ended(1, faultproxy.HungUp)
}

func TestReleasedCallMeetsTheNextFaults(t *testing.T) {
	r := start(t, newOrigin(t, hello).config("http"), Fault{ID: "a", Hang: true})
	client := r.dial().send(get)
	r.await(faultproxy.Held, 1)
	r.set(failure(500), Fault{ID: "a", Hang: true})
	r.set(Fault{ID: "a", Hang: true})
	r.set(failure(503))
	status, _ := client.response()
	equal(t, "status", status, 503)
	equal(t, "holds", len(r.ended(1, faultproxy.Completed).Holds), 1)
}

func TestDropOnHTTP1(t *testing.T) {
	for _, how := range []faultproxy.Drop{faultproxy.Reset, faultproxy.Close} {
		upstream := newOrigin(t, hello)
		r := start(t, upstream.config("http"))
		for i, where := range []faultproxy.Placement{faultproxy.AtRequest, faultproxy.AtResponse, faultproxy.AtBody} {
			r.set(at(where, Fault{Drop: how}))
			client := r.dial().send("POST / HTTP/1.1\r\nHost: shop\r\nContent-Length: 20000\r\n\r\n" + strings.Repeat("x", 20_000))
			if where == faultproxy.AtBody {
				equal(t, "status", must(http.ReadResponse(client.reader, nil)).StatusCode, 200)
			}
			client.expectEnd(how)
			equal(t, "the body was hashed", r.ended(i+1, faultproxy.Dropped).BodyHash != 0, true)
			equal(t, "requests that the upstream saw", upstream.requests.Load(), int64(i))
		}
	}
}

func TestBodyEffects(t *testing.T) {
	text := strings.Repeat("0123456789", 1000)
	eachVersion(t, func(t *testing.T, http2 bool, scheme string) {
		r := start(t, newOrigin(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }).config(scheme))
		client := r.client(http2)

		r.set(Fault{Truncate: new(faultproxy.Size(1234))})
		body, err := tryFetch(client, r.URL())
		equal(t, "truncated body", body, text[:1234])
		equal(t, "the caller can tell", err != nil, true)
		r.ended(1, faultproxy.Dropped)

		r.set(Fault{Truncate: new(faultproxy.Size(len(text)))})
		equal(t, "body that just fits", must(tryFetch(client, r.URL())), text)
		equal(t, "hits", len(r.ended(2, faultproxy.Completed).Hits), 0)

		r.set(Fault{Corrupt: 0.05})
		if n := differences(must(tryFetch(client, r.URL())), text); n < 400 || n > 600 {
			t.Errorf("%d of 10,000 bytes are damaged, want about 500", n)
		}

		for _, slow := range []Fault{
			{Bandwidth: 200_000}, {SlowClose: 50 * time.Millisecond}, {Slice: &faultproxy.Slice{Size: 1000, Delay: 6 * time.Millisecond}},
		} {
			r.set(slow)
			began := time.Now()
			equal(t, slow.String(), must(tryFetch(client, r.URL())), text)
			atLeast(t, began, 50*time.Millisecond)
		}
	})
}

func differences(a, b string) int {
	n := 0
	for i := range max(len(a), len(b)) {
		if a[i] != b[i] {
			n++
		}
	}
	return n
}

func TestBodyFaultReachesAStreamUnderWay(t *testing.T) {
	upstream := listen(t)
	r := start(t, upstream.config("http"))
	client := r.dial().send(get)
	const head = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
	server := upstream.next().expect(get).send(head)
	client.expect(head)
	server.send("3\r\none\r\n")
	client.expect("3\r\none\r\n")
	r.set(at(faultproxy.AtBody, Fault{Drop: faultproxy.Close}))
	server.send("3\r\ntwo\r\n")
	client.expectEnd(faultproxy.Close)
}

func statuses(t *testing.T, r *rig, n int) string {
	client, pattern := r.dial(), ""
	for range n {
		status, _ := client.send(get).response()
		pattern += fmt.Sprint(status / 100)
	}
	return pattern
}

func TestFirstCountsOnlyCallsThatReachTheFault(t *testing.T) {
	first := func(n int, f Fault) Fault { return with(f, func(f *Fault) { f.First = n }) }
	r := start(t, newOrigin(t, hello).config("http"), first(2, failure(503)), first(1, failure(404)))
	equal(t, "statuses", statuses(t, r, 5), "55422")
	r.set(first(2, failure(503)))
	equal(t, "statuses under the unchanged fault", statuses(t, r, 1), "2")
	r.set(first(1, failure(503)))
	equal(t, "statuses under a changed one", statuses(t, r, 2), "52")
}

func TestLatencyComesBeforeAnErrorListedEarlier(t *testing.T) {
	r := start(t, newOrigin(t, hello).config("http"), failure(503), latency(30*time.Millisecond), latency(20*time.Millisecond))
	began := time.Now()
	equal(t, "statuses", statuses(t, r, 1), "5")
	atLeast(t, began, 50*time.Millisecond)
}

func TestMatchAndScope(t *testing.T) {
	config := newOrigin(t, hello).config("http")
	config.Scope = &faultproxy.Match{Headers: map[string]string{"x-team": "shop*"}}
	r := start(t, config, with(failure(503), func(f *Fault) { f.Match = &faultproxy.Match{Method: "get", Path: "/pay/*"} }))
	client := r.dial()
	for request, want := range map[string]int{
		"GET /pay/1/x?y HTTP/1.1\r\nX-Team: shop-eu": 503,
		"PUT /pay/1 HTTP/1.1\r\nX-Team: shop":        200,
		"GET /pay HTTP/1.1\r\nX-Team: shop":          200,
		"GET /pay/1 HTTP/1.1\r\nX-Team: search":      200,
		"GET /pay/1 HTTP/1.1":                        200,
	} {
		status, _ := client.send(request + "\r\nHost: shop\r\n\r\n").response()
		equal(t, request, status, want)
	}
	equal(t, "calls reported", len(r.Calls()), 3)
}

func TestRefuseCutsCallsAndThenListensAgain(t *testing.T) {
	r := start(t, newOrigin(t, hello).config("http"), Fault{Hang: true})
	client := r.dial().send(get)
	r.await(faultproxy.Held, 1)
	r.set(Fault{Refuse: true})
	client.expectEnd(faultproxy.Reset)
	equal(t, "last fault", r.ended(1, faultproxy.Dropped).Hits[1].Fault, "refuse")
	_, err := tryFetch(r.client(false), r.URL())
	failsWith(t, err, "refused")
	r.set()
	equal(t, "statuses", statuses(t, r, 1), "2")
}

func TestLateHalfCloseOfAHeldCallIsAHangUp(t *testing.T) {
	t.Parallel()
	r := start(t, newOrigin(t, hello).config("http"), Fault{Hang: true})
	client := r.dial().send(get)
	r.await(faultproxy.Held, 1)
	time.Sleep(time.Second)
	check(t, client.CloseWrite())
	r.ended(1, faultproxy.HungUp)
}

func TestCallerThatLeavesDuringASlowCloseWasAnswered(t *testing.T) {
	r := start(t, newOrigin(t, hello).config("http"), Fault{SlowClose: time.Hour})
	client := r.dial()
	client.send("GET / HTTP/1.1\r\nHost: shop\r\nConnection: close\r\n\r\n").response()
	check(t, client.Close())
	r.ended(1, faultproxy.Completed)
}
