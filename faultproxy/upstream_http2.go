package faultproxy

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"net/url"
	"strings"
	"sync"

	"golang.org/x/net/http2"

	"github.com/chaos/chaos/faultproxy/internal/frames"
	"github.com/chaos/chaos/faultproxy/internal/http1"
)

// http2Upstream is an HTTP/2 connection to an upstream. Unlike a Transport, a ClientConn never retries.
type http2Upstream struct {
	key    upstreamKey
	client *http.ClientConn
}

func newHTTP2Upstream(pool *upstreams, key upstreamKey, conn net.Conn) (*http2Upstream, error) {
	s := pool.session
	lent := &http2Conn{Conn: conn, pool: pool, closed: make(chan struct{})}
	lent.frames = frames.NewClient(conn, lent.passOnGoAway)
	transport := &http.Transport{
		Protocols:          priorKnowledge(),
		DisableCompression: true,
		DialContext:        func(context.Context, string, string) (net.Conn, error) { return lent, nil },
	}
	client, err := transport.NewClientConn(s.ctx, "http", key.to.addr)
	if err != nil {
		s.discard(conn)
		return nil, err
	}
	pool.latestHTTP2.Store(lent)
	return &http2Upstream{key, client}, nil
}

// http2Conn is an upstream connection as net/http gets it. What ends it is passed on to an HTTP/2 caller.
type http2Conn struct {
	net.Conn
	pool      *upstreams
	frames    *frames.Client
	closed    chan struct{}
	closeOnce sync.Once
}

func (c *http2Conn) Write(p []byte) (int, error) { return c.frames.Write(p) }

func (c *http2Conn) Read(p []byte) (int, error) {
	n, err := c.frames.Read(p)
	if err != nil && !errors.Is(err, net.ErrClosed) && c.pool.frames != nil {
		c.pool.session.spawn(func() { c.pool.session.passOnClose(err) })
	}
	return n, err
}

// passOnGoAway waits for the write, so that the notice reaches the caller before the answers that followed it.
func (c *http2Conn) passOnGoAway(notice frames.GoAway) {
	if c.pool.frames != nil {
		c.pool.session.goAway(c.pool.frames, notice)
	}
}

func (c *http2Conn) Close() error {
	c.closeOnce.Do(func() { close(c.closed) })
	c.pool.session.discard(c.Conn)
	return nil
}

func (u *http2Upstream) roundTrip(x *exchange) (*response, error) {
	if x.stream != nil && x.call.Header.Get("Expect") != "" {
		_ = x.caller.inform(http1.Response{Status: http.StatusContinue}) // a failure shows again with the final response
	}
	x.noteForwarded()
	hints := &informer{caller: x.caller}
	r, err := u.client.RoundTrip(x.http2Request(httptrace.WithClientTrace(x.ctx, &httptrace.ClientTrace{Got1xxResponse: hints.inform})))
	hints.stop()
	if err != nil {
		return nil, u.broke(err)
	}
	head := http1.Response{Status: r.StatusCode, Header: string(headerOf(r.Header)), Length: r.ContentLength}
	if len(r.Trailer) > 0 {
		head.Header += string(announce(r.Trailer))
		if x.call.Protocol == HTTP {
			// HTTP/1 has trailers only after chunks.
			head.Header, head.Length = string(Header(head.Header).without("Content-Length")), http1.Chunked
		}
	}
	return &response{Response: head, body: http2Body{u, r}}, nil
}

// informer passes on 1xx responses. They come on a goroutine of net/http's, which may outlast the round trip.
type informer struct {
	mu     sync.Mutex
	caller caller
}

func (i *informer) inform(status int, header textproto.MIMEHeader) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.caller != nil && status != http.StatusContinue { // the caller has had that one
		// A failure shows again with the final response.
		_ = i.caller.inform(http1.Response{Status: status, Header: string(headerOf(http.Header(header)))})
	}
	return nil
}

func (i *informer) stop() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.caller = nil
}

func (x *exchange) http2Request(ctx context.Context) *http.Request {
	header := Header(x.request.Header).endToEnd().without("Host", "Content-Length", "Trailer", "Expect").toHTTP()
	if _, ok := header["User-Agent"]; !ok {
		header["User-Agent"] = nil // or net/http adds its own
	}
	// Opaque keeps the target byte for byte, but cannot start with two slashes.
	target := &url.URL{Scheme: "http", Host: x.host, Opaque: x.request.Target}
	if strings.HasPrefix(target.Opaque, "//") {
		target.Opaque = "//" + x.host + target.Opaque
	}
	if x.to.secure {
		target.Scheme = "https"
	}
	r := &http.Request{Method: x.request.Method, URL: target, Host: x.host, Header: header, ContentLength: x.request.Length}
	if x.stream != nil {
		r.Trailer = http.Header{}
		for name := range strings.FieldsSeq(strings.ReplaceAll(x.call.Header.Get("Trailer"), ",", " ")) {
			r.Trailer[http.CanonicalHeaderKey(name)] = nil
		}
		r.Body = trailedBody{x.stream, r.Trailer}
	} else if len(x.body) > 0 {
		r.Body = io.NopCloser(bytes.NewReader(bytes.Clone(x.body)))
	}
	return r.WithContext(ctx)
}

// trailedBody fills in a request's trailers as its body ends, which is when net/http looks at them.
type trailedBody struct {
	*streamedBody
	into http.Header
}

func (b trailedBody) Read(p []byte) (int, error) {
	n, err := b.streamedBody.Read(p)
	if errors.Is(err, io.EOF) {
		maps.Copy(b.into, b.trailer.toHTTP())
	}
	return n, err
}

// broke passes on the loss of a stream as that, and the loss of the connection as that.
func (u *http2Upstream) broke(err error) *ending {
	end := upstreamBroke(err)
	if reset, isReset := errors.AsType[http2.StreamError](err); isReset {
		end.resetCode = &reset.Code
	} else if isLeftOutByGoAway(err) {
		end.resetCode = new(http2.ErrCodeRefusedStream)
	} else {
		end.streamOnly = u.client.Err() == nil
	}
	return end
}

// isLeftOutByGoAway reports that the upstream never took the stream. net/http says so only in words.
func isLeftOutByGoAway(err error) bool {
	return strings.Contains(err.Error(), "graceful shutdown GOAWAY") || strings.Contains(err.Error(), "client conn not usable")
}

type http2Body struct {
	upstream *http2Upstream
	response *http.Response
}

func (b http2Body) Read(p []byte) (int, error) {
	n, err := b.response.Body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, b.upstream.broke(err)
	}
	return n, err
}

func (b http2Body) Ready() bool     { return false }
func (b http2Body) Trailer() string { return string(headerOf(b.response.Trailer)) }
func (b http2Body) abort()          { _ = b.response.Body.Close() }
func (b http2Body) release(bool)    { b.abort() }
