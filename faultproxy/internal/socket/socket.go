// Package socket has what the proxy needs from TCP beyond package net: resets, half-closes, reads that hold no
// buffer while they wait, news of a peer that has left, and ports that refuse or ignore connections.
package socket

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"time"
)

// Buffered is a connection that is read through a buffer, which may already hold some of its bytes.
type Buffered struct {
	net.Conn
	Reader *bufio.Reader
}

func (b Buffered) Read(p []byte) (int, error) { return b.Reader.Read(p) }

// NetConn returns the connection underneath, as [tls.Conn] does.
func (b Buffered) NetConn() net.Conn { return b.Conn }

type wrapper interface{ NetConn() net.Conn }

// bare strips TLS and buffers from conn.
func bare(conn net.Conn) net.Conn {
	for {
		outer, ok := conn.(wrapper)
		if !ok {
			return conn
		}
		conn = outer.NetConn()
	}
}

// Reset closes conn with an RST.
func Reset(conn net.Conn) {
	if tcp, ok := bare(conn).(*net.TCPConn); ok {
		_ = tcp.SetLinger(0) // fails only if it is closed already
	}
	Close(conn)
}

// Close closes conn without writing to it, so it never blocks.
func Close(conn net.Conn) { _ = bare(conn).Close() }

// CloseWrite tells the peer that no more bytes will come, and leaves the other direction open.
func CloseWrite(conn net.Conn) error {
	var err error
	if secure, ok := conn.(*tls.Conn); ok {
		err = secure.CloseWrite()
	}
	switch conn := conn.(type) {
	case wrapper:
		return errors.Join(err, CloseWrite(conn.NetConn()))
	case interface{ CloseWrite() error }:
		return conn.CloseWrite()
	}
	return conn.Close()
}

// Linger sends a FIN, and closes conn once the peer has too or a read deadline passes. To close with bytes unread
// would send an RST, which can also destroy what the peer has yet to read.
func Linger(conn net.Conn) {
	_ = CloseWrite(conn)
	_, _ = io.Copy(io.Discard, bare(conn))
	Close(conn)
}

// Interrupt makes reads and writes on conn fail, those under way included.
func Interrupt(conn net.Conn) { _ = conn.SetDeadline(Past) }

// Past is a deadline that has already passed.
var Past = time.Unix(1, 0)

// Unread returns conn with the bytes that reader has buffered put back before it, and empties reader.
func Unread(conn net.Conn, reader *bufio.Reader) net.Conn {
	ahead := make([]byte, reader.Buffered())
	_, _ = io.ReadFull(reader, ahead) // they are in the buffer
	return Buffered{Conn: conn, Reader: bufio.NewReader(io.MultiReader(bytes.NewReader(ahead), conn))}
}
