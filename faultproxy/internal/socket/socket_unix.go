//go:build unix

package socket

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
)

// IsReset reports whether err comes from an RST on a connection that the peer had not closed.
func IsReset(err error) bool { return errors.Is(err, syscall.ECONNRESET) }

func rawConn(conn net.Conn) syscall.RawConn {
	tcp, ok := bare(conn).(*net.TCPConn)
	if !ok {
		return nil
	}
	raw, _ := tcp.SyscallConn() // fails only for a nil connection
	return raw
}

// Idle reports whether conn is open and has nothing to read.
func Idle(conn net.Conn) bool {
	raw := rawConn(conn)
	idle := raw == nil
	if raw != nil {
		_ = raw.Control(func(fd uintptr) {
			_, errno := peek(fd, make([]byte, 1))
			idle = errno == syscall.EAGAIN
		})
	}
	return idle
}

// Direct returns a new connection in a form that is cheaper to use. It allows one read and one write at a time.
func Direct(conn net.Conn) net.Conn {
	if _, ok := conn.(*net.TCPConn); !ok {
		return conn
	}
	d := &direct{Conn: conn, raw: rawConn(conn)}
	d.in.try, d.out.try = d.tryRead, d.tryWrite
	return d
}

type direct struct {
	net.Conn
	raw     syscall.RawConn
	in, out operation
}

// operation holds the arguments and results of try, which is bound once so that a call allocates nothing.
type operation struct {
	try   func(fd uintptr) (done bool)
	chunk Chunk
	errno syscall.Errno
}

func (d *direct) NetConn() net.Conn { return d.Conn }

func (d *direct) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	d.in.chunk.Data = p
	chunk, err := d.ReadChunk()
	return len(chunk.Data), err
}

// ReadChunk borrows a buffer, unless Read has given it one, but not while it waits.
func (d *direct) ReadChunk() (Chunk, error) {
	err := d.raw.Read(d.in.try)
	chunk := d.in.chunk
	d.in.chunk = Chunk{}
	if err == nil && len(chunk.Data) > 0 {
		return chunk, nil
	}
	return Chunk{}, d.in.failure("read", err)
}

func (d *direct) tryRead(fd uintptr) bool {
	chunk, n := d.in.chunk, 0
	if chunk.Data == nil {
		chunk = Borrow()
	}
	n, d.in.errno = receive(fd, chunk.Data)
	if n > 0 {
		d.in.chunk = Chunk{chunk.Data[:n], chunk.buffer}
		return true
	}
	chunk.Release()
	if d.in.errno == syscall.EAGAIN {
		return false
	}
	d.in.chunk = Chunk{}
	return true
}

func (d *direct) Write(p []byte) (int, error) {
	d.out.chunk.Data = p
	err := d.raw.Write(d.out.try)
	left := len(d.out.chunk.Data)
	d.out.chunk.Data = nil
	if left == 0 {
		return len(p), nil
	}
	return len(p) - left, d.out.failure("write", err)
}

func (d *direct) tryWrite(fd uintptr) bool {
	for n := 0; len(d.out.chunk.Data) > 0; d.out.chunk.Data = d.out.chunk.Data[n:] {
		n, d.out.errno = send(fd, d.out.chunk.Data)
		if d.out.errno != 0 {
			return d.out.errno != syscall.EAGAIN
		}
	}
	return true
}

// failure explains an operation that moved no bytes, given the error of waiting for it.
func (o *operation) failure(name string, err error) error {
	switch {
	case err != nil:
		return err
	case o.errno != 0:
		return os.NewSyscallError(name, o.errno)
	}
	return io.EOF
}
