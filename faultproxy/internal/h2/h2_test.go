package h2

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

// script is what a peer sends.
type script struct {
	bytes.Buffer
	*http2.Framer
}

func newScript(preface string, settings ...http2.Setting) *script {
	s := &script{}
	s.Framer = http2.NewFramer(&s.Buffer, nil)
	s.WriteString(preface)
	_ = s.WriteSettings(settings...)
	return s
}

// headers takes fields as "name=value", with | between them.
func (s *script) headers(id uint32, end bool, fields string) *script {
	var block bytes.Buffer
	for field := range strings.SplitSeq(fields, "|") {
		name, value, _ := strings.Cut(field, "=")
		_ = hpack.NewEncoder(&block).WriteField(hpack.HeaderField{Name: name, Value: value, Sensitive: true})
	}
	_ = s.WriteHeaders(http2.HeadersFrameParam{StreamID: id, BlockFragment: block.Bytes(), EndStream: end, EndHeaders: true})
	return s
}

func (s *script) data(id uint32, end bool, text string) *script {
	_ = s.WriteData(id, end, []byte(text))
	return s
}

const post = ":method=POST|:scheme=http|:authority=shop|:path=/"

func request(end bool, fields string) *script {
	return newScript(http2.ClientPreface).headers(1, end, fields)
}

func describe(head Head, s *Stream) string {
	body, err := io.ReadAll(s)
	if reset, isReset := errors.AsType[http2.StreamError](err); isReset {
		return fmt.Sprintf("%q then %v", body, reset.Code)
	} else if err != nil {
		return fmt.Sprintf("%q then the connection ended", body)
	}
	return fmt.Sprintf("%q %q %q", head.Header, body, s.Trailer())
}

// serve returns the requests that a server takes from the input, and the resets and notices that it sends.
func serve(input []byte) (requests, refusals []string) {
	var output bytes.Buffer
	var reads []func() string
	c := NewServer(bufio.NewReader(bytes.NewReader(input)), &output, Hooks{
		Request:   func(s *Stream, head Head) { reads = append(reads, func() string { return describe(head, s) }) },
		Keepalive: func(Ping) bool { return false },
	})
	run(c)
	for _, read := range reads {
		requests = append(requests, read())
	}
	framer := http2.NewFramer(nil, &output)
	for frame, err := framer.ReadFrame(); err == nil; frame, err = framer.ReadFrame() {
		switch f := frame.(type) {
		case *http2.RSTStreamFrame:
			refusals = append(refusals, f.ErrCode.String())
		case *http2.GoAwayFrame:
			refusals = append(refusals, "GOAWAY "+f.ErrCode.String())
		}
	}
	return requests, refusals
}

func run(c *Conn) {
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		c.Send()
	}()
	_ = c.Receive()
	<-sent
}

// fetch returns the response that a client takes from the input.
func fetch(method string, input []byte) string {
	c := NewClient(bufio.NewReader(bytes.NewReader(input)), io.Discard, Hooks{GoAway: func(GoAway) {}})
	s := c.Open(Head{Method: method, Scheme: "http", Authority: "shop", Path: "/", End: true})
	run(c)
	head, _ := s.ReadHead() // reading the body fails too
	return describe(head, s)
}

var requests = map[string]struct {
	input           *script
	served, refusal string
}{
	"order and trailers are kept, and cookies joined": {
		request(false, post+"|x-b=1|cookie=a=1|accept=*|cookie=b=2").data(1, false, "hi").headers(1, true, "x-sum=2"),
		`"X-B: 1\r\nAccept: *\r\nCookie: a=1; b=2\r\n" "hi" "X-Sum: 2\r\n"`, "",
	},
	"a header of HTTP/1":       {request(false, post+"|transfer-encoding=chunked"), "", "PROTOCOL_ERROR"},
	"a line break in a value":  {request(true, post+"|a=b\r\nc: d"), "", "PROTOCOL_ERROR"},
	"two lengths":              {request(false, post+"|content-length=1|content-length=2"), "", "PROTOCOL_ERROR"},
	"a length and no body":     {request(true, post+"|content-length=1"), "", "PROTOCOL_ERROR"},
	"no path":                  {request(true, ":method=GET|:scheme=http"), "", "PROTOCOL_ERROR"},
	"a space in the method":    {request(true, ":method=GET /a|:scheme=http|:path=/"), "", "PROTOCOL_ERROR"},
	"a body beyond its length": {request(false, post+"|content-length=1").data(1, true, "ab"), `"" then PROTOCOL_ERROR`, "PROTOCOL_ERROR"},
	"a body short of it":       {request(false, post+"|content-length=3").data(1, true, "ab"), `"ab" then PROTOCOL_ERROR`, "PROTOCOL_ERROR"},
	"a connection that ends":   {request(false, post).data(1, false, "ab"), `"ab" then the connection ended`, ""},
	"data on an unused stream": {newScript(http2.ClientPreface).data(1, true, "a"), "", "GOAWAY PROTOCOL_ERROR"},
	"a bad stream spares the next": {
		request(false, post+"|connection=close").data(1, true, "a").headers(3, true, post), `"" "" ""`, "PROTOCOL_ERROR",
	},
}

func TestRequests(t *testing.T) {
	for name, c := range requests {
		served, refusals := serve(c.input.Bytes())
		if strings.Join(served, ";") != c.served || strings.Join(refusals, ";") != c.refusal {
			t.Errorf("%s: served %s and sent %s, want %s and %s", name, served, refusals, c.served, c.refusal)
		}
	}
}

func TestBodyBeyondTheWindowIsRefused(t *testing.T) {
	input := request(false, post)
	for range streamWindow/frameSize + 1 {
		input.data(1, false, strings.Repeat("x", frameSize))
	}
	if _, refusals := serve(input.Bytes()); strings.Join(refusals, ";") != "FLOW_CONTROL_ERROR" {
		t.Errorf("sent %s", refusals)
	}
}

func TestStreamsThatAreResetStillCountUntilClosed(t *testing.T) {
	input := newScript(http2.ClientPreface)
	for id := uint32(1); id <= 20_001; id += 2 {
		_ = input.headers(id, true, post).WriteRSTStream(id, http2.ErrCodeCancel)
	}
	if served, refusals := serve(input.Bytes()); len(served) != 10_000 || strings.Join(refusals, ";") != "REFUSED_STREAM" {
		t.Errorf("served %d and sent %s", len(served), refusals)
	}
}

func TestPeerThatPingsAndNeverReadsIsGivenUp(t *testing.T) {
	input := newScript(http2.ClientPreface)
	for range 10 {
		_ = input.WritePing(false, Ping{})
	}
	c := NewServer(bufio.NewReader(input), io.Discard, Hooks{Keepalive: func(Ping) bool { return false }})
	c.unsent.Write(make([]byte, maxUnsent-100)) // nothing runs Send
	if err := c.Receive(); !errors.Is(err, errNotReading) {
		t.Errorf("ended with %v", err)
	}
}

var responses = map[string]struct {
	method string
	input  *script
	want   string
}{
	"whole":               {"GET", newScript("").headers(1, false, ":status=200|content-length=2").data(1, true, "ab"), `"Content-Length: 2\r\n" "ab" ""`},
	"to HEAD":             {"HEAD", newScript("").headers(1, true, ":status=200|content-length=2"), `"Content-Length: 2\r\n" "" ""`},
	"short of its length": {"GET", newScript("").headers(1, true, ":status=200|content-length=2"), `"" then PROTOCOL_ERROR`},
	"beyond its length":   {"GET", newScript("").headers(1, false, ":status=200|content-length=1").data(1, true, "ab"), `"" then PROTOCOL_ERROR`},
	"cut off":             {"GET", newScript("").headers(1, false, ":status=200").data(1, false, "ab"), `"ab" then the connection ended`},
	"without a status":    {"GET", newScript("").headers(1, true, "a=b"), `"" then PROTOCOL_ERROR`},
	"data before a head":  {"GET", newScript("").data(1, true, "ab"), `"" then PROTOCOL_ERROR`},
}

func TestResponses(t *testing.T) {
	for name, c := range responses {
		if got := fetch(c.method, c.input.Bytes()); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestHeadersOfHTTP1AreLeftOut(t *testing.T) {
	var block bytes.Buffer
	encode(hpack.NewEncoder(&block), Head{Status: 200, Header: "X-B: 1\r\nConnection: close, X-Hop, TE\r\nX-Hop: 1\r\nKeep-Alive: 5\r\n" +
		"Transfer-Encoding: chunked\r\nContent-Length: 2\r\nContent-Length: 2\r\nBad Name: 1\r\nTE: trailers\r\nX-A: 2\r\n"})
	fields, err := hpack.NewDecoder(tableSize, nil).DecodeFull(block.Bytes())
	var got []string
	for _, field := range fields {
		got = append(got, field.Name+"="+field.Value)
	}
	if err != nil || strings.Join(got, "|") != ":status=200|x-b=1|content-length=2|te=trailers|x-a=2" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestStreamThatIsNotReadStopsOnlyItsOwnWriter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		defer near.Close()
		accepted := make(chan *Stream, 2)
		go run(NewServer(bufio.NewReader(far), far, Hooks{Request: func(s *Stream, _ Head) { accepted <- s }}))
		client := NewClient(bufio.NewReader(near), near, Hooks{})
		go run(client)
		<-client.Greeted()

		body, written := bytes.Repeat([]byte("abc"), streamWindow), make(chan int, 2)
		for i := range 2 {
			// The header takes several frames.
			s := client.Open(Head{Method: "POST", Scheme: "http", Authority: "shop", Path: "/", Header: "A: " + strings.Repeat("~", 3*frameSize) + "\r\n"})
			go func() {
				_ = s.WriteData(body, true)
				written <- i
			}()
		}
		streams := []*Stream{<-accepted, <-accepted}
		for _, i := range []int{1, 0} {
			synctest.Wait()
			if len(written) > 0 {
				t.Fatal("a body was taken beyond its window")
			}
			if got, err := io.ReadAll(streams[i]); err != nil || !bytes.Equal(got, body) || <-written != i {
				t.Errorf("stream %d: %d bytes, %v", i, len(got), err)
			}
		}
	})
}

// Whatever a peer sends, both ends return, and no request that is served has a line that HTTP/1 would split.
func FuzzPeer(f *testing.F) {
	for _, c := range requests {
		f.Add(c.input.Bytes()[len(http2.ClientPreface):])
	}
	for _, c := range responses {
		f.Add(c.input.Bytes())
	}
	f.Fuzz(func(t *testing.T, frames []byte) {
		fetch("GET", frames)
		input := io.MultiReader(strings.NewReader(http2.ClientPreface), bytes.NewReader(frames))
		run(NewServer(bufio.NewReader(input), io.Discard, Hooks{Keepalive: func(Ping) bool { return false }, Request: func(_ *Stream, head Head) {
			lines := strings.ReplaceAll(head.Header, "\r\n", "")
			if strings.ContainsAny(head.Method+head.Path+head.Authority+lines, "\r\n\x00") || strings.Contains("\n"+head.Header, "\nTransfer-Encoding:") {
				t.Errorf("served %#v", head)
			}
		}}))
	})
}
