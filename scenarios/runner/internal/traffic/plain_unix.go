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
	c.unwatch = context.AfterFunc(request.Context(), func() { _ = c.SetDeadline(time.Unix(1, 0)) })
	// A server may answer and close before it has read the whole request.
	unsent := cmp.Or(request.Write(c.writer), c.writer.Flush())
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
