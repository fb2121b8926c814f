package socket

import (
	"errors"
	"net"
	"net/netip"

	"golang.org/x/sys/unix"
)

func setBacklog(listener net.Listener, backlog int) error {
	tcp, ok := listener.(*net.TCPListener)
	if !ok {
		return errors.New("the listener is not a TCP socket")
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return err
	}
	var failure error
	err = raw.Control(func(fd uintptr) { failure = unix.Listen(int(fd), backlog) })
	return errors.Join(err, failure)
}

// stopListening frees the port at once. Close alone does not: a child that is being started has a copy of the socket.
func stopListening(listener *net.TCPListener) {
	raw, _ := listener.SyscallConn() // fails only for a nil listener
	_ = raw.Control(func(fd uintptr) { _ = unix.Shutdown(int(fd), unix.SHUT_RDWR) })
}

// Reserve binds addr without listening, so that the kernel refuses connections but does not hand the port out as a free one.
// If that fails the port is merely unguarded.
func Reserve(addr string) (release func()) {
	parsed, err := netip.ParseAddrPort(addr)
	if err != nil {
		return func() {}
	}
	ip, port := parsed.Addr(), int(parsed.Port())
	family, local := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Port: port, Addr: ip.As16()})
	if ip.Is4() {
		family, local = unix.AF_INET, &unix.SockaddrInet4{Port: port, Addr: ip.As4()}
	}
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return func() {}
	}
	_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	_ = unix.Bind(fd, local)
	return func() { _ = unix.Close(fd) }
}
