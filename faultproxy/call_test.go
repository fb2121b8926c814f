package faultproxy_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chaos/chaos/faultproxy"
)

func TestCallTellsWhatHappened(t *testing.T) {
	const id = "c4a05f1e-0000-4000-8000-00000000000"
	config := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Retry-After", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
		w.WriteHeader(http.StatusTooManyRequests)
	}).config("http")
	config.Marker = "c4a05f1e"
	r := start(t, config, latency(50*time.Millisecond))
	head := "POST /pay?order=" + id + "1 HTTP/1.1\r\nHost: shop\r\nx-request-id: " + strings.ToUpper(id) + "2\r\n"
	client := r.dial()
	client.send(head + "Content-Length: 36\r\n\r\n" + id + "3").response()
	client.send(head + "Transfer-Encoding: chunked\r\n\r\n23\r\n" + id + "\r\n")
	r.await(faultproxy.Began, 2)
	client.send("1\r\n3\r\n0\r\n\r\n").response()
	client.send(head + "Content-Length: 36\r\n\r\n" + id + "4").response()

	calls := r.Calls()
	call := calls[1]
	equal(t, "request", fmt.Sprint(call.Method, " ", call.Host, call.Path), "POST shop/pay?order="+id+"1")
	equal(t, "header", call.Header.Get("X-Request-ID"), strings.ToUpper(id)+"2")
	equal(t, "markers", fmt.Sprint(call.Markers), fmt.Sprint([]string{id + "1", id + "2", id + "3"}))
	equal(t, "hash of the same body in chunks", call.BodyHash, calls[0].BodyHash)
	equal(t, "another body has the same hash", calls[2].BodyHash == call.BodyHash, false)
	equal(t, "reuse", [2]bool{calls[0].Reused, call.Reused}, [2]bool{false, true})
	equal(t, "connection", call.Conn, calls[0].Conn)
	equal(t, "retry after", call.RetryAfter.Round(time.Minute), time.Hour)
	times := []time.Time{call.Start, call.Holds[0].Start, call.Holds[0].Released, call.Forwarded, call.Answered, call.Responded, call.End}
	equal(t, "times are in order", slices.IsSortedFunc(times, time.Time.Compare), true)

	var stages []faultproxy.Stage
	for _, event := range r.events[:5] {
		stages = append(stages, event.Stage)
	}
	equal(t, "stages", fmt.Sprint(stages), "[began faulted held released ended]")
	equal(t, "an earlier snapshot is unchanged", r.events[2].Holds[0].Released.IsZero(), true)

	var decoded Call
	check(t, json.Unmarshal(must(json.Marshal(call)), &decoded))
	equal(t, "after JSON", string(must(json.Marshal(decoded))), string(must(json.Marshal(call))))
}

func TestCallsKeepsTheLatest(t *testing.T) {
	r := start(t, Config{Stub: []faultproxy.Stub{{}}})
	statuses(t, r, 1005)
	calls := r.Calls()
	equal(t, "count, first and last", fmt.Sprint(len(calls), calls[0].ID, calls[len(calls)-1].ID), "1000 6 1005")
}

func TestCloseEndsOpenCalls(t *testing.T) {
	for _, c := range []struct {
		config Config
		http2  bool
	}{{echoServer(t), false}, {newOrigin(t, hello).config("http"), false}, {newOrigin(t, hello).config("http"), true}} {
		r := start(t, c.config, Fault{Hang: true})
		go func() { _, _ = tryFetch(r.client(c.http2), "http://"+r.Addr()) }()
		r.await(faultproxy.Held, 1)
		check(t, r.Close())
		equal(t, "outcome", r.Calls()[0].Outcome, faultproxy.Shutdown)
		failsWith(t, r.SetFaults(), "closed")
	}
}

func TestRefusedChangeLeavesTheFaults(t *testing.T) {
	fault := failure(503)
	r := start(t, newOrigin(t, hello).config("http"), fault)
	fault.Error.Status = 9
	failsWith(t, r.SetFaults(Fault{Hang: true}, fault), "status 9")
	equal(t, "faults are as they were", reflect.DeepEqual(r.Faults(), []Fault{failure(503)}), true)
}

func TestFaultsOwnScopeAndSeed(t *testing.T) {
	pattern := func(proxySeed uint64, path string) string {
		fault := chance(0.5, Fault{Error: &faultproxy.Reply{Status: 503}, Seed: 9, Scope: &faultproxy.Match{Path: path}})
		return statuses(t, start(t, Config{Stub: []faultproxy.Stub{{}}, Seed: proxySeed}, fault), 20)
	}
	equal(t, "under another proxy seed", pattern(1, "/"), pattern(2, "/"))
	equal(t, "some are hit", strings.Contains(pattern(1, "/"), "5"), true)
	equal(t, "out of scope", pattern(1, "/other"), strings.Repeat("2", 20))
}

func TestListensOnLoopbackUnlessToldOtherwise(t *testing.T) {
	host, _, _ := net.SplitHostPort(start(t, Config{Stub: []faultproxy.Stub{{}}, Listen: ":0"}).Addr())
	equal(t, "host", host, "127.0.0.1")
}
