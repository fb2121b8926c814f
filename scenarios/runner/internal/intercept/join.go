package intercept

import (
	"io"
	"net"
	"sync"
)

// Serve handles each connection in a goroutine, and then closes it, until the listener is closed.
func Serve(listener net.Listener, handle func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			handle(conn)
		}()
	}
}

// Join copies both ways, and closes both connections once both ways have ended or either has failed.
func Join(a, b net.Conn) {
	closeBoth := func() { _, _ = a.Close(), b.Close() }
	defer closeBoth()
	carry := func(to, from net.Conn) {
		_, err := io.Copy(to, from)
		if err != nil || CloseWrite(to) != nil {
			closeBoth()
		}
	}
	var other sync.WaitGroup
	other.Go(func() { carry(a, b) })
	carry(b, a)
	other.Wait()
}

// CloseWrite half-closes a TCP, TLS or Unix connection.
func CloseWrite(conn net.Conn) error { return conn.(interface{ CloseWrite() error }).CloseWrite() }
