package intercept

import (
	"io"
	"net"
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

// Join copies both ways, and closes both connections once either ends.
func Join(a, b io.ReadWriteCloser) {
	carry := func(to, from io.ReadWriteCloser) {
		_, _ = io.Copy(to, from) // an error is one more way to end
		_, _ = a.Close(), b.Close()
	}
	go carry(a, b)
	carry(b, a)
}
