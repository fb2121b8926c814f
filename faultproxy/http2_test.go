package faultproxy_test

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/chaos/chaos/faultproxy"
)

// framePeer is one end of an HTTP/2 connection, driven frame by frame.
type framePeer struct {
	*peer
	*http2.Framer
}

func newFramePeer(p *peer, settings ...http2.Setting) framePeer {
	framer := http2.NewFramer(p, p.reader)
	framer.ReadMetaHeaders = hpack.NewDecoder(4096, nil)
	check(p.t, framer.WriteSettings(settings...))
	return framePeer{p, framer}
}

func (p framePeer) sendHeaders(stream uint32, end bool, pairs ...string) {
	var block bytes.Buffer
	encoder := hpack.NewEncoder(&block)
	for i := 0; i < len(pairs); i += 2 {
		check(p.t, encoder.WriteField(hpack.HeaderField{Name: pairs[i], Value: pairs[i+1], Sensitive: true}))
	}
	check(p.t, p.WriteHeaders(http2.HeadersFrameParam{StreamID: stream, BlockFragment: block.Bytes(), EndStream: end, EndHeaders: true}))
}

func (p framePeer) request(stream uint32) {
	p.sendHeaders(stream, true, ":method", "GET", ":scheme", "http", ":authority", "shop", ":path", "/")
}

// nextFrame requires the next frame, apart from those of flow control, to be an F.
func nextFrame[F http2.Frame](p framePeer) F {
	p.t.Helper()
	for {
		frame, err := p.ReadFrame()
		check(p.t, err)
		if wanted, isWanted := frame.(F); isWanted {
			return wanted
		}
		if kind := frame.Header().Type; kind != http2.FrameSettings && kind != http2.FrameWindowUpdate {
			p.t.Fatalf("got %v, want a %T", frame.Header(), *new(F))
		}
	}
}

func (p framePeer) expectStatus(status string) *http2.MetaHeadersFrame {
	p.t.Helper()
	headers := nextFrame[*http2.MetaHeadersFrame](p)
	equal(p.t, "status", headers.PseudoValue("status"), status)
	return headers
}

// openStream returns both ends of an HTTP/2 connection, on which the upstream has the request of stream 1.
func openStream(t *testing.T, faults ...Fault) (r *rig, client, server framePeer) {
	upstream := listen(t)
	r = start(t, upstream.config("h2c"), faults...)
	client = newFramePeer(r.dial().send(http2.ClientPreface))
	client.request(1)
	server = newFramePeer(upstream.next().expect(http2.ClientPreface))
	equal(t, "headers that the proxy added", len(nextFrame[*http2.MetaHeadersFrame](server).RegularFields()), 0)
	return r, client, server
}

func TestUpstreamsGoAwayReachesTheCaller(t *testing.T) {
	r, client, server := openStream(t)
	client.request(3)
	nextFrame[*http2.MetaHeadersFrame](server)
	check(t, server.WriteGoAway(1, http2.ErrCodeEnhanceYourCalm, []byte("too_many_pings")))
	notice := nextFrame[*http2.GoAwayFrame](client)
	equal(t, "code", notice.ErrCode, http2.ErrCodeEnhanceYourCalm)
	equal(t, "debug data", string(notice.DebugData()), "too_many_pings")
	refusal := nextFrame[*http2.RSTStreamFrame](client)
	equal(t, "the stream that the upstream left out", [2]uint32{refusal.StreamID, uint32(refusal.ErrCode)}, [2]uint32{3, uint32(http2.ErrCodeRefusedStream)})

	client.request(5)
	equal(t, "a stream after the notice", nextFrame[*http2.RSTStreamFrame](client).ErrCode, http2.ErrCodeRefusedStream)
	server.sendHeaders(1, true, ":status", "204")
	client.expectStatus("204")
	client.expectEnd(faultproxy.Close)
	equal(t, "calls", len(r.Calls()), 2)
}

func TestFirstNoticeOfAGoAwayRefusesNothing(t *testing.T) {
	const anyStream = 1<<31 - 1
	_, client, server := openStream(t)
	check(t, server.WriteGoAway(anyStream, http2.ErrCodeNo, nil))
	equal(t, "last stream", nextFrame[*http2.GoAwayFrame](client).LastStreamID, anyStream)
	check(t, server.WriteGoAway(1, http2.ErrCodeNo, nil))
	equal(t, "last stream", nextFrame[*http2.GoAwayFrame](client).LastStreamID, 1)
}

func TestResetCodesPassThrough(t *testing.T) {
	for _, code := range []http2.ErrCode{http2.ErrCodeNo, http2.ErrCodeProtocol, http2.ErrCodeRefusedStream, http2.ErrCodeCancel, http2.ErrCodeHTTP11Required} {
		_, client, server := openStream(t)
		check(t, server.WriteRSTStream(1, code))
		equal(t, "before the answer", nextFrame[*http2.RSTStreamFrame](client).ErrCode, code)

		_, client, server = openStream(t)
		server.sendHeaders(1, false, ":status", "200")
		client.expectStatus("200")
		check(t, server.WriteRSTStream(1, code))
		equal(t, "in the body", nextFrame[*http2.RSTStreamFrame](client).ErrCode, code)
	}
}

func TestEarlyHintsPassThroughHTTP2(t *testing.T) {
	_, client, server := openStream(t)
	server.sendHeaders(1, false, ":status", "103", "link", "</a.css>")
	equal(t, "link", client.expectStatus("103").RegularFields()[0].Value, "</a.css>")
	server.sendHeaders(1, true, ":status", "204")
	client.expectStatus("204")
}

func TestIdleHTTP2UpstreamsEndReachesTheCaller(t *testing.T) {
	_, client, server := openStream(t)
	server.sendHeaders(1, true, ":status", "204")
	client.expectStatus("204")
	check(t, server.CloseWrite())
	client.expectEnd(faultproxy.Close)
}

func TestGoAwayFaultLetsTheCallFinish(t *testing.T) {
	r, client, server := openStream(t, Fault{Drop: faultproxy.GoAway})
	notice := nextFrame[*http2.GoAwayFrame](client)
	equal(t, "last stream and code", [2]uint32{notice.LastStreamID, uint32(notice.ErrCode)}, [2]uint32{1, 0})
	server.sendHeaders(1, true, ":status", "204")
	client.expectStatus("204")
	client.expectEnd(faultproxy.Close)
	equal(t, "hits", len(r.ended(1, faultproxy.Completed).Hits), 1)
}

func TestGoClientLosesNoCallToGoAway(t *testing.T) {
	text := strings.Repeat("x", 1<<20)
	eachVersion(t, func(t *testing.T, http2 bool, scheme string) {
		r := start(t, newOrigin(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }).config(scheme),
			Fault{Drop: faultproxy.GoAway})
		client := r.client(http2)
		for i := range 3 {
			_, body := fetch(t, client, r.URL())
			equal(t, "the body is whole", body == text, true)
			equal(t, "connection", r.ended(i+1, faultproxy.Completed).Conn, uint64(i+1))
		}
	})
}

func TestUpstreamAnswersAKeepalivePing(t *testing.T) {
	r, client, server := openStream(t)
	check(t, client.WritePing(false, [8]byte{1}))
	ping := nextFrame[*http2.PingFrame](server)
	check(t, client.WriteRSTStream(1, http2.ErrCodeCancel))
	r.ended(1, faultproxy.HungUp) // so the proxy has read past the ping, and has not answered it
	r.set(Fault{Hang: true})
	check(t, client.WritePing(false, [8]byte{2}))
	equal(t, "under a fault the proxy answers", nextFrame[*http2.PingFrame](client).Data, [8]byte{2})
	check(t, server.WritePing(true, ping.Data))
	equal(t, "the upstream's answer", nextFrame[*http2.PingFrame](client).Data, [8]byte{1})
}

func TestDeadHTTP2ConnectionAnswersNoPing(t *testing.T) {
	needsLinux(t)
	for _, fault := range []Fault{{Blackhole: true}, {Drop: faultproxy.Silent}} {
		r, client, server := openStream(t)
		server.sendHeaders(1, true, ":status", "204")
		client.expectStatus("204")
		r.set(fault)
		check(t, client.WritePing(false, [8]byte{1}))
		client.request(3)
		r.await(faultproxy.Held, 1)
		client.expectNothing()
		r.set()
		if fault.Blackhole {
			equal(t, "the answer comes late", nextFrame[*http2.PingFrame](client).IsAck(), true)
		} else {
			client.expectNothing()
		}
	}
}

func TestCallersResetCodeReachesTheUpstream(t *testing.T) {
	r, client, server := openStream(t)
	check(t, client.WriteRSTStream(1, http2.ErrCodeInternal))
	equal(t, "code", nextFrame[*http2.RSTStreamFrame](server).ErrCode, http2.ErrCodeInternal)
	r.ended(1, faultproxy.HungUp)
}

func TestHTTP2KeepsHeaderOrderAndTheUpstreamsContinue(t *testing.T) {
	_, client, server := openStream(t)
	client.sendHeaders(3, false, ":method", "PUT", ":scheme", "http", ":authority", "shop", ":path", "//a%2f", "z", "1", "expect", "100-continue", "a", "2")
	request := nextFrame[*http2.MetaHeadersFrame](server)
	var names []string
	for _, field := range request.RegularFields() {
		names = append(names, field.Name)
	}
	equal(t, "path and headers", request.PseudoValue("path")+" "+strings.Join(names, " "), "//a%2f z expect a")
	server.sendHeaders(3, false, ":status", "100")
	client.expectStatus("100")
	check(t, client.WriteData(3, false, []byte("hi")))
	equal(t, "body", string(nextFrame[*http2.DataFrame](server).Data()), "hi")

	// An answer that is whole before the request is asks the caller to stop sending.
	server.sendHeaders(3, true, ":status", "413")
	equal(t, "the answer ends with its head", client.expectStatus("413").StreamEnded(), true)
	equal(t, "code", nextFrame[*http2.RSTStreamFrame](client).ErrCode, http2.ErrCodeNo)
}

func TestBurstKeepsToTheUpstreamsLimitOnStreams(t *testing.T) {
	upstream := listen(t)
	r := start(t, upstream.config("h2c"))
	client := newFramePeer(r.dial().send(http2.ClientPreface))
	for _, id := range []uint32{1, 3, 5} {
		client.request(id)
	}
	r.await(faultproxy.Began, 3)
	first := upstream.next().expect(http2.ClientPreface)
	newFramePeer(first, http2.Setting{ID: http2.SettingMaxConcurrentStreams, Val: 1})
	upstream.next().expect(http2.ClientPreface)

	// That one never says its limit, and the stream that waits for it can still be given up.
	for _, id := range []uint32{1, 3, 5} {
		check(t, client.WriteRSTStream(id, http2.ErrCodeCancel))
	}
	r.ended(3, faultproxy.HungUp)
}
