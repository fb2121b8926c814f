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
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return nil
	}
	raw, _ := tcp.SyscallConn() // fails only for a nil connection
	return raw
}

// Idle reports whether conn is open and has nothing to read.
func Idle(conn net.Conn) bool {
	raw := rawConn(bare(conn))
	idle := raw == nil
	if raw != nil {
		_ = raw.Control(func(fd uintptr) {
			var b [1]byte
			_, _, err := syscall.Recvfrom(int(fd), b[:], syscall.MSG_PEEK)
			idle = errors.Is(err, syscall.EAGAIN)
		})
	}
	return idle
}

type borrowingReader struct {
	raw   syscall.RawConn
	try   func(fd uintptr) bool // tryRead, bound once so that a read allocates nothing
	chunk Chunk
	err   error
}

func newBorrowingReader(conn net.Conn) Reader {
	r := &borrowingReader{raw: rawConn(conn)}
	if r.raw == nil {
		return nil
	}
	r.try = r.tryRead
	return r
}

func (r *borrowingReader) Read() (Chunk, error) {
	if err := r.raw.Read(r.try); err != nil {
		return Chunk{}, err
	}
	chunk := r.chunk
	r.chunk = Chunk{}
	return chunk, r.err
}

func (r *borrowingReader) tryRead(fd uintptr) bool {
	chunk := Borrow()
	n, err := syscall.Read(int(fd), chunk.Data)
	if n > 0 {
		r.chunk = Chunk{chunk.Data[:n], chunk.buffer}
		return true
	}
	chunk.Release()
	switch {
	case err == nil:
		r.err = io.EOF
	case errors.Is(err, syscall.EAGAIN):
		return false
	default:
		r.err = os.NewSyscallError("read", err)
	}
	return true
}
