package faultproxy_test

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/chaos/chaos/faultproxy"
)

func TestStubList(t *testing.T) {
	r := start(t, Config{Stub: []faultproxy.Stub{
		{Match: &faultproxy.Match{Path: "/recs"}, JSON: json.RawMessage(`["a"]`)},
		{Match: &faultproxy.Match{Method: "POST"}, Status: 204, Body: "unsendable"},
	}})
	const head = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\nContent-Type: application/json\r\n"
	client := r.dial()
	client.send("GET /recs HTTP/1.1\r\nHost: x\r\n\r\n").expect(head + "\r\n" + `["a"]`)
	client.send("HEAD /recs HTTP/1.1\r\nHost: x\r\n\r\n").expect(head + "\r\n")
	for request, want := range map[string]int{"POST / HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n": 204, get: 404} {
		status, _ := client.send(request).response()
		equal(t, request, status, want)
	}
	client.send("GET /recs HTTP/1.0\r\n\r\n").expect(head + "Connection: close\r\n\r\n" + `["a"]`).expectEnd(faultproxy.Close)

	r.set(Fault{Truncate: new(faultproxy.Size(2))})
	body, _ := tryFetch(r.client(true), r.URL()+"/recs")
	equal(t, "body under a fault", body, `["`)
	equal(t, "the stub's status", r.ended(6, faultproxy.Dropped).UpstreamStatus, 200)
}

func TestStubPastItsCapacityQueues(t *testing.T) {
	const work = 30 * time.Millisecond
	r := start(t, Config{Stub: []faultproxy.Stub{{Latency: &faultproxy.Latency{Delay: work}, Capacity: 2}}})
	began := time.Now()
	for range 5 {
		r.dial().send(get)
	}
	r.ended(5, faultproxy.Completed)
	atLeast(t, began, 3*work)
}

func TestCORS(t *testing.T) {
	config := newOrigin(t, hello).config("http")
	config.CORS = true
	r := start(t, config, Fault{Error: &faultproxy.Reply{Status: 503, RetryAfter: time.Second}})
	ask := func(method string, header http.Header) *http.Response {
		request := must(http.NewRequest(method, r.URL(), nil))
		request.Header = header
		request.Header.Set("Origin", "http://shop.test")
		answer := must(r.client(false).Do(request))
		readBody(t, answer)
		equal(t, "origin", answer.Header.Get("Access-Control-Allow-Origin"), "http://shop.test")
		return answer
	}
	preflight := ask(http.MethodOptions, http.Header{"Access-Control-Request-Method": {"PUT"}, "Access-Control-Request-Headers": {"x-a"}})
	equal(t, "preflight status", preflight.StatusCode, 204)
	equal(t, "allowed headers", preflight.Header.Get("Access-Control-Allow-Headers"), "x-a")
	equal(t, "exposed headers", ask(http.MethodPut, http.Header{}).Header.Get("Access-Control-Expose-Headers"), "Content-Length, Content-Type, Retry-After")
	equal(t, "calls", len(r.Calls()), 1)
}
