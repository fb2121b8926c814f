package faultproxy_test

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/chaos/chaos/faultproxy"
)

func TestTCPCallIsAConnection(t *testing.T) {
	r, client, server := connect(t)
	server.send("hi")
	client.expect("hi").send("query")
	check(t, client.Close())
	server.expect("query").expectEnd(faultproxy.Close)
	check(t, server.Close())
	call := r.ended(1, faultproxy.Completed)
	equal(t, "bytes", [2]int64{call.BytesUp, call.BytesDown}, [2]int64{5, 2})
	equal(t, "protocol", call.Protocol, faultproxy.TCP)
}

func TestTCPCallersResetIsPassedOn(t *testing.T) {
	_, client, server := connect(t)
	client.reset()
	server.expectEnd(faultproxy.Reset)
}

func TestPooledConnectionIsHeldOnlyOnceItCarriesBytes(t *testing.T) {
	r, client, server := connect(t)
	for i, id := range []string{"first phase", "second phase"} {
		r.set(Fault{ID: id, Hang: true})
		sent := time.Now()
		client.send("query")
		hold := r.await(faultproxy.Held, i+1).Holds[i]
		equal(t, "fault", hold.Fault, id)
		equal(t, "held before anything was sent", hold.Start.Before(sent), false)
		r.set()
		server.expect("query")
		equal(t, "hits", len(r.await(faultproxy.Released, i+1).Hits), i+1)
	}
}

func TestTCPHangUpWhileHeld(t *testing.T) {
	for name, leave := range map[string]func(*peer){"close": func(p *peer) { _ = p.Close() }, "reset": (*peer).reset} {
		t.Run(name, func(t *testing.T) {
			r, client, server := connect(t, Fault{Hang: true})
			client.send("query")
			r.await(faultproxy.Held, 1)
			leave(client)
			equal(t, "bytes forwarded", r.ended(1, faultproxy.HungUp).BytesUp, 0)
			equal(t, "the upstream got", string(must(io.ReadAll(server))), "")
		})
	}
}

func TestDelayedBytesOutliveTheirSender(t *testing.T) {
	_, client, server := connect(t, with(latency(50*time.Millisecond), func(f *Fault) { f.Direction = faultproxy.Upstream }))
	check(t, client.send("last words").Close())
	server.expect("last words").expectEnd(faultproxy.Close)
}

func TestUpstreamsCloseIsNotTheCallersTimeout(t *testing.T) {
	r, client, server := connect(t, Fault{Hang: true, Direction: faultproxy.Upstream})
	client.send("query")
	r.await(faultproxy.Held, 1)
	check(t, server.Close())
	client.expectEnd(faultproxy.Close)
	check(t, client.Close())
	r.ended(1, faultproxy.UpstreamError)
}

func TestTCPDrop(t *testing.T) {
	for _, how := range []faultproxy.Drop{faultproxy.Reset, faultproxy.Close} {
		r, pooled, server := connect(t)
		pooled.send("a")
		server.expect("a")
		r.set(Fault{Drop: how})
		pooled.expectEnd(how)
		server.expectEnd(how)
		r.expectTurnedAway(how)
		equal(t, "the new connection reached the upstream", !r.ended(2, faultproxy.Dropped).Forwarded.IsZero(), false)

		_, client, server := connect(t, at(faultproxy.AtResponse, Fault{Drop: how}))
		client.send("commit")
		server.expect("commit").send("done")
		client.expectEnd(how)
	}
}

func TestUnreachableTCPUpstream(t *testing.T) {
	upstream := listen(t)
	config := upstream.config("tcp")
	r := start(t, config)
	config.CloseOnUnreachable = true
	closing := start(t, config)
	check(t, upstream.Close())
	r.expectTurnedAway(faultproxy.Reset)
	equal(t, "hits", len(r.ended(1, faultproxy.UpstreamError).Hits), 0)
	closing.expectTurnedAway(faultproxy.Close)
}

func TestTCPTruncateSpansChunks(t *testing.T) {
	r, client, server := connect(t, Fault{Truncate: new(faultproxy.Size(5))})
	server.send("abc")
	client.expect("abc")
	server.send("de")
	client.expect("de").expectEnd(faultproxy.Close)
	r.ended(1, faultproxy.Dropped)
}

func TestSlowCloseDelaysOnlyTheEnd(t *testing.T) {
	r, client, server := connect(t, Fault{SlowClose: time.Hour})
	check(t, server.send("bye").Close())
	client.expect("bye")
	r.await(faultproxy.Faulted, 1)
	check(t, client.SetReadDeadline(time.Now().Add(30*time.Millisecond)))
	_, err := client.reader.ReadByte()
	failsWith(t, err, "timeout")
	check(t, client.SetReadDeadline(time.Now().Add(patience)))
	r.set()
	client.expectEnd(faultproxy.Close)
}

func TestBandwidthChangeReachesBytesAlreadyRead(t *testing.T) {
	r, client, server := connect(t, Fault{Bandwidth: 1})
	text := strings.Repeat("x", 10_000)
	server.send(text)
	r.await(faultproxy.Faulted, 1)
	began := time.Now()
	r.set(Fault{Bandwidth: 100_000})
	client.expect(text)
	atLeast(t, began, 99*time.Millisecond)
}

func TestCorruptionDependsOnTheSeedAlone(t *testing.T) {
	text := strings.Repeat("x", 1000)
	damaged := func(pieces int) string {
		_, client, server := connect(t, Fault{Corrupt: 0.1})
		got := make([]byte, len(text))
		for size, i := len(text)/pieces, 0; i < len(text); i += size {
			server.send(text[:size])
			must(io.ReadFull(client, got[i:i+size]))
		}
		return string(got)
	}
	whole := damaged(1)
	equal(t, "in pieces", damaged(10), whole)
	equal(t, "the first byte is damaged", whole[0] != 'x', true)
}

func TestDiscardClosesAfterSilenceOrRemoval(t *testing.T) {
	began := time.Now()
	_, client, _ := connect(t, Fault{Hang: true, Discard: true, CloseAfter: 50 * time.Millisecond})
	client.expectEnd(faultproxy.Close)
	atLeast(t, began, 50*time.Millisecond)

	r, client, server := connect(t, Fault{Hang: true, Discard: true})
	server.send("lost")
	r.await(faultproxy.Faulted, 1)
	r.set()
	client.expectEnd(faultproxy.Close)
}

func TestTCPSelectorsPickConnections(t *testing.T) {
	r := start(t, echoServer(t), Fault{Corrupt: 1, First: 1})
	picked := r.dial()
	for range 2 {
		equal(t, "damaged", must(picked.send("a").reader.ReadByte()) != 'a', true)
		r.dial().send("a").expect("a")
	}
}

func TestLossComesInBursts(t *testing.T) {
	// After the first loss every read is lost, so what arrives is an unbroken start of what was sent.
	sent := randomBytes(1, 8<<20)
	r, client, server := connect(t, Fault{Loss: &faultproxy.Loss{Rate: 0.5, Correlation: 0.5}})
	go func() {
		_, _ = server.Write(sent)
		_ = server.Close()
	}()
	got := must(io.ReadAll(client))
	equal(t, "it is a start of what was sent", len(got) < len(sent) && bytes.HasPrefix(sent, got), true)
	r.await(faultproxy.Faulted, 1)
}
