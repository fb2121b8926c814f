package faultproxy_test

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/chaos/chaos/faultproxy"
)

var silent = Fault{Drop: faultproxy.Silent}

// expectNothing requires silence for far longer than a byte takes on loopback.
func (p *peer) expectNothing() {
	p.t.Helper()
	check(p.t, p.SetReadDeadline(time.Now().Add(50*time.Millisecond)))
	if b, err := p.reader.ReadByte(); !errors.Is(err, os.ErrDeadlineExceeded) {
		p.t.Fatalf("read %q and %v, want silence", b, err)
	}
	check(p.t, p.SetReadDeadline(time.Now().Add(patience)))
}

func TestSilentTCPConnectionStaysDead(t *testing.T) {
	r := start(t, echoServer(t))
	old := r.dial().send("a").expect("a")
	r.set(silent)
	during := r.dial().send("b").expect("b")
	r.set(Fault{Drop: faultproxy.Reset})
	during.expectEnd(faultproxy.Reset)
	r.set()
	old.send("c")
	equal(t, "the fault that holds it", r.await(faultproxy.Held, 1).Holds[0].Fault, "drop silent")
	old.expectNothing()
	check(t, old.Close())
	r.ended(2, faultproxy.HungUp)
}

func TestSilentConnectionHidesTheUpstreamsEnd(t *testing.T) {
	r, client, server := connect(t)
	r.set(silent)
	r.set()
	server.reset()
	client.expectNothing()
	r.ResetSilent()
	client.expectEnd(faultproxy.Reset)

	r, _, client, server = pooled(t, 1)
	r.set(silent)
	check(t, server.Close())
	client.expectNothing()
}

func TestSilentHTTPConnectionStaysDead(t *testing.T) {
	r := start(t, newOrigin(t, hello).config("http"))
	old, spared := r.dial(), r.dial()
	old.send(get).response()
	spared.send(get).response()
	r.set(with(silent, func(f *Fault) { f.First = 1 }))
	r.set()
	old.send(get)
	r.await(faultproxy.Held, 1)
	spared.send(get).response()
	old.expectNothing()
	check(t, old.Close())
	equal(t, "it reached the upstream", r.ended(4, faultproxy.HungUp).Forwarded.IsZero(), true)
}

func TestDeadNetworkStopsACallInFlight(t *testing.T) {
	needsLinux(t)
	const head = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
	for name, sent := range map[string][2]string{
		"answer": {"", ok}, "chunk": {head, "1\r\na\r\n"}, "last chunk": {head, "0\r\n\r\n"}, "close": {"", ""}, "close in the body": {head, ""},
	} {
		for _, fault := range []Fault{silent, {Blackhole: true}} {
			t.Run(name+" under "+fault.String(), func(t *testing.T) {
				t.Parallel()
				r, _, client, server := pooled(t, 1)
				client.send(get)
				server.expect(get).send(sent[0])
				client.expect(sent[0])
				r.set(fault)
				check(t, server.send(sent[1]).Close())
				r.await(faultproxy.Held, 1)
				client.expectNothing()
			})
		}
	}
}

func TestDropsThatAProxyCannotInject(t *testing.T) {
	web, raw := Config{Upstream: "http://shop"}, Config{Upstream: "tcp://db:1"}
	goAway := Fault{Drop: faultproxy.GoAway}
	failsWith(t, raw.Check(goAway), "needs HTTP")
	failsWith(t, web.Check(at(faultproxy.AtBody, goAway)), "at: body")
	failsWith(t, web.Check(at(faultproxy.AtResponse, silent)), "whole connections")
	failsWith(t, web.Check(with(silent, func(f *Fault) { f.Match = &faultproxy.Match{Path: "/"} })), "whole connections")
	failsWith(t, web.Check(with(latency(time.Second), func(f *Fault) { f.Drop = faultproxy.Silent })), "no other effect")
	failsWith(t, web.Check(with(silent, func(f *Fault) { f.Scope = &faultproxy.Match{Path: "/"} })), "outside the scope")
}
