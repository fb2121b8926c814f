// Package porttest gives a test ports that nothing else takes while they are closed.
// A port from listening on port 0 is safe only for as long as that listener is open.
package porttest

import (
	"net"
	"testing"

	"github.com/chaos/chaos/faultproxy/ports"
)

const loopback = "127.0.0.1"

// Reserve returns a loopback address that nothing listens on, and its port. They are the test's until it ends.
func Reserve(t testing.TB) (addr, port string) {
	t.Helper()
	var reservations ports.Reservations
	t.Cleanup(reservations.Release)
	port, err := reservations.Reserve(loopback)
	if err != nil {
		t.Fatal(err)
	}
	return net.JoinHostPort(loopback, port), port
}

// Listen listens on a reserved address, which therefore refuses connections once the listener is closed.
func Listen(t testing.TB) net.Listener {
	t.Helper()
	addr, _ := Reserve(t)
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}
