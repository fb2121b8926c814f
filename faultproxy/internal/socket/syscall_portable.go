//go:build unix && !(linux && (amd64 || arm64) && !race)

package socket

import (
	"errors"
	"syscall"
)

// The race detector needs these too: they tell it that a write to a socket comes before the read of it.

func receive(fd uintptr, p []byte) (int, syscall.Errno) { return result(syscall.Read(int(fd), p)) }
func send(fd uintptr, p []byte) (int, syscall.Errno)    { return result(syscall.Write(int(fd), p)) }

func peek(fd uintptr, p []byte) (int, syscall.Errno) {
	n, _, err := syscall.Recvfrom(int(fd), p, syscall.MSG_PEEK)
	return result(n, err)
}

func result(n int, err error) (int, syscall.Errno) {
	errno, _ := errors.AsType[syscall.Errno](err)
	return n, errno
}
