package ports

import (
	"net"
	"syscall"
)

// stopListening frees the port at once. Close alone does not: a child that is being started has a copy of the socket.
func stopListening(trial *net.TCPListener) {
	raw, _ := trial.SyscallConn() // fails only for a nil listener
	_ = raw.Control(func(fd uintptr) { _ = syscall.Shutdown(int(fd), syscall.SHUT_RDWR) })
}
