//go:build unix

package traffic

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"syscall"
	"time"
)

// plainConn speaks HTTP/1.1 on its caller's goroutine. net/http's own connections hand each request
// between three goroutines, which costs a third of the top rate.
type plainConn struct {
	net.Conn
	socket syscall.RawConn
	// limit bounds the head of a response.
	limit  io.LimitedReader
	reader *bufio.Reader
	writer *bufio.Writer
	// unwatch detaches the connection from the context of its last request.
	unwatch func() bool
}

func (p *connPool) dialPlain(ctx context.Context) (conn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", p.address)
	if err != nil {
		return nil, err
	}
	c := &plainConn{Conn: socket, limit: io.LimitedReader{R: socket}, writer: bufio.NewWriterSize(socket, 1<<10)}
	c.reader = bufio.NewReader(&c.limit)
	c.socket, err = socket.(*net.TCPConn).SyscallConn()
	return c, err
}

func (c *plainConn) RoundTrip(request *http.Request) (*http.Response, error) {
	c.watch(request.Context())
	return c.readResponse(request, cmp.Or(request.Write(c.writer), c.writer.Flush()))
}

func (c *plainConn) sendTemplate(ctx context.Context, t *template, as identity) (*http.Response, error) {
	c.watch(ctx)
	t.write(c.writer, as)
	return c.readResponse(t.request, c.writer.Flush())
}

func (c *plainConn) watch(ctx context.Context) {
	c.unwatch = context.AfterFunc(ctx, func() { _ = c.SetDeadline(time.Unix(1, 0)) })
}

// readResponse is tried even if the request is unsent, since a server may answer and close before it has read it all.
func (c *plainConn) readResponse(request *http.Request, unsent error) (*http.Response, error) {
	for c.limit.N = maxHeader; ; {
		response, err := http.ReadResponse(c.reader, request)
		switch {
		case err != nil && c.limit.N <= 0:
			return nil, errors.New("the response's headers are longer than 256 KiB")
		case err != nil:
			return nil, cmp.Or(unsent, err)
		case response.StatusCode < http.StatusOK && response.StatusCode != http.StatusSwitchingProtocols:
			continue
		}
		c.limit.N = math.MaxInt64
		response.Close = response.Close || request.Close || unsent != nil || response.StatusCode < http.StatusOK
		return response, nil
	}
}

func (c *plainConn) finish() bool { return c.unwatch() && c.reader.Buffered() == 0 }

// Reserve fails if the server has closed the idle connection or sent something on it.
func (c *plainConn) Reserve() error {
	var found error
	err := c.socket.Read(func(fd uintptr) bool {
		_, found = syscall.Read(int(fd), make([]byte, 1))
		return true
	})
	if err == nil && !errors.Is(found, syscall.EAGAIN) {
		return net.ErrClosed
	}
	return err
}
