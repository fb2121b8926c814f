package socket

import (
	"errors"
	"net"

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

// reserve binds addr without listening, so that the kernel refuses connections but gives the port to nobody else.
// If that fails the port is merely unguarded.
func reserve(addr net.Addr) (release func()) {
	tcp, ok := addr.(*net.TCPAddr)
	if !ok {
		return func() {}
	}
	family, local := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Port: tcp.Port, Addr: tcp.AddrPort().Addr().As16()})
	if ip := tcp.IP.To4(); ip != nil {
		family, local = unix.AF_INET, &unix.SockaddrInet4{Port: tcp.Port, Addr: [4]byte(ip)}
	}
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return func() {}
	}
	_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	_ = unix.Bind(fd, local)
	return func() { _ = unix.Close(fd) }
}
