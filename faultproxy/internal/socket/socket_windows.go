package socket

import (
	"errors"
	"net"
	"os"
	"syscall"
	"time"
)

// IsReset reports whether err comes from an RST.
func IsReset(err error) bool { return errors.Is(err, syscall.WSAECONNRESET) }

// Idle reports whether conn is open and has nothing to read. If not, it may have lost a byte.
func Idle(conn net.Conn) bool {
	conn = bare(conn)
	_ = conn.SetReadDeadline(time.Now().Add(50 * time.Microsecond))
	_, err := conn.Read(make([]byte, 1))
	return errors.Is(err, os.ErrDeadlineExceeded) && conn.SetReadDeadline(time.Time{}) == nil
}

// Direct returns conn, as Windows has no cheaper way to use it.
func Direct(conn net.Conn) net.Conn { return conn }
