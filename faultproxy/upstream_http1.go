package faultproxy

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync/atomic"

	"github.com/chaos/chaos/faultproxy/internal/http1"
	"github.com/chaos/chaos/faultproxy/internal/socket"
)

// http1Upstream is an HTTP/1 connection to an upstream. During an exchange it is also the response's body.
type http1Upstream struct {
	pool    *upstreams
	key     upstreamKey
	conn    net.Conn
	reader  *bufio.Reader
	writer  http1.Writer
	aborted atomic.Bool

	// Of the exchange under way.
	http1.Body
	response response
	uploaded chan bool   // if the request is streamed, gets whether all of it was sent
	unwatch  func() bool // if the exchange can end before its session, undoes the abort that would follow
}

func newHTTP1Upstream(pool *upstreams, key upstreamKey, conn net.Conn) *http1Upstream {
	return &http1Upstream{
		pool: pool, key: key, conn: conn,
		reader: bufio.NewReaderSize(conn, connBufferSize), writer: http1.Writer{Writer: bufio.NewWriterSize(conn, connBufferSize)},
	}
}

func (u *http1Upstream) roundTrip(x *exchange) (*response, error) {
	u.uploaded, u.unwatch = nil, nil
	if x.ctx != x.session.ctx {
		u.unwatch = context.AfterFunc(x.ctx, u.abort)
	}
	x.noteForwarded()
	err := u.send(x)
	var head http1.Response
	for err == nil {
		head, err = http1.ReadResponse(u.reader, x.request.Method)
		if err != nil || head.Status >= http.StatusOK || head.Status == http.StatusSwitchingProtocols {
			break
		}
		_ = x.caller.inform(head) // a failure shows again with the final response
	}
	if err != nil {
		u.abort()
		return nil, upstreamBroke(err)
	}
	u.Body, u.response = http1.NewBody(u.reader, head.Length), response{Response: head, body: u}
	if head.Status == http.StatusSwitchingProtocols {
		u.response.tunnel = socket.Buffered{Conn: u.conn, Reader: u.reader}
	}
	return &u.response, nil
}

func (u *http1Upstream) send(x *exchange) error {
	u.writeHead(x)
	if x.stream == nil {
		chunked := x.request.Length == http1.Chunked
		_ = u.writer.WriteBody(x.body, chunked) // Flush reports a failure
		if chunked {
			u.writer.EndChunks("")
		}
		return u.writer.Flush()
	}
	// The body goes up while the response comes down: an upstream may answer early, or ask for it with 100 Continue.
	uploaded := make(chan bool, 1)
	u.uploaded = uploaded
	x.session.spawn(func() { uploaded <- u.upload(x.stream, x.request.Length == http1.Chunked) == nil })
	return nil
}

// writeHead writes the head as the caller sent it, but for the Host.
func (u *http1Upstream) writeHead(x *exchange) {
	header, version := Header(x.request.Header), x.request.Version
	if x.call.Protocol != HTTP {
		version = "HTTP/1.1"
		if x.request.Length == http1.Chunked {
			header += "Transfer-Encoding: chunked\r\n"
		}
	} else if header.Get("Upgrade") == "h2c" {
		// Once upgraded, the connection would be a tunnel, and its calls out of sight.
		header = header.without("Upgrade", "HTTP2-Settings", "Connection")
	}
	u.writer.Text(x.request.Method, " ", x.request.Target, " ", version, "\r\n")
	if start, end := header.find("Host"); start < end {
		u.writer.Text(string(header[:start]), " ", x.host, "\r\n", string(header[end:]), "\r\n")
	} else {
		u.writer.Text("Host: ", x.host, "\r\n", string(header), "\r\n")
	}
}

func (u *http1Upstream) upload(body *streamedBody, chunked bool) error {
	buffer := copyBuffers.Get().(*copyBuffer)
	defer copyBuffers.Put(buffer)
	for {
		if err := u.writer.Flush(); err != nil {
			return errors.Join(err, body.Close())
		}
		n, err := body.Read(buffer[:])
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		_ = u.writer.WriteBody(buffer[:n], chunked) // Flush reports a failure
	}
	if chunked {
		u.writer.EndChunks(string(body.trailer))
	}
	return u.writer.Flush()
}

func (u *http1Upstream) abort() {
	u.aborted.Store(true)
	u.pool.session.discard(u.conn)
}

func (u *http1Upstream) release(wait bool) {
	reusable := u.Done() && !u.response.Close && u.response.tunnel == nil && u.reader.Buffered() == 0
	if u.uploaded != nil {
		reusable = reusable && (wait || len(u.uploaded) > 0) && <-u.uploaded
	}
	if u.unwatch != nil {
		inTime := u.unwatch()
		reusable = reusable && inTime
	}
	if !reusable || u.aborted.Load() {
		u.abort()
		return
	}
	u.pool.putIdle(u)
}
