package intercept

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// stopped is a system call that waits for the supervisor. It is the kernel's seccomp_notif.
type stopped struct {
	id     uint64
	thread uint32
	_      uint32
	number int32
	_      uint32
	_      uint64
	args   [6]uint64
}

// outcome is the kernel's seccomp_notif_resp.
type outcome struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

// carryOn has the kernel run the call as it was made.
var carryOn = outcome{flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}

// returning is the outcome of a call that the supervisor made in the caller's place.
func returning(value int, err error) outcome {
	if errno, failed := err.(unix.Errno); failed { //nolint:errorlint // package unix returns them bare
		return outcome{errno: -int32(errno)}
	}
	return outcome{value: int64(value)}
}

func ioctl[T stopped | outcome](listener int, request uintptr, value *T) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), request, uintptr(unsafe.Pointer(value))); errno != 0 {
		return errno
	}
	return nil
}

func (c *stopped) read(address, size uint64) ([]byte, error) {
	data := make([]byte, size)
	return data, c.copy(unix.ProcessVMReadv, address, data)
}

func (c *stopped) write(address uint64, data []byte) error {
	return c.copy(unix.ProcessVMWritev, address, data)
}

func (c *stopped) copy(transfer func(int, []unix.Iovec, []unix.RemoteIovec, uint) (int, error), address uint64, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	local := unix.Iovec{Base: &data[0]}
	local.SetLen(len(data))
	_, err := transfer(int(c.thread), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(address), Len: len(data)}}, 0)
	return err
}

// address reads a socket address from the caller's memory. It is zero for a family that is left alone.
func (c *stopped) address(at, size uint64) (Address, error) {
	raw, err := c.read(at, min(uint64(uint32(size)), unix.SizeofSockaddrAny))
	if err != nil || len(raw) < 4 {
		return Address{}, err
	}
	port := binary.BigEndian.Uint16(raw[2:])
	switch family := binary.NativeEndian.Uint16(raw); {
	case family == unix.AF_INET && len(raw) >= 8:
		return Address{IP: netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:])), port)}, nil
	case family == unix.AF_INET6 && len(raw) >= 24:
		return Address{IP: netip.AddrPortFrom(netip.AddrFrom16([16]byte(raw[8:])).Unmap(), port)}, nil
	case family == unix.AF_UNIX && raw[2] != 0: // one that begins with 0 has no path
		path, _, _ := bytes.Cut(raw[2:], []byte{0})
		return Address{Socket: c.absolute(string(path))}, nil
	}
	return Address{}, nil
}

func (c *stopped) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", c.thread)) // fails only if the caller has died
	return filepath.Join(dir, path)
}

// socket is a copy of the socket that a stopped call acts on. It must be closed before the call goes on, or the
// caller could not close the connection.
type socket struct {
	fd            int
	pid, callerFD int
}

func (c *stopped) socket() (s socket, err error) {
	s.callerFD = int(int32(c.args[0]))
	s.pid, err = processOf(int(c.thread))
	if err != nil {
		return socket{}, err
	}
	s.fd, err = borrow(s.pid, s.callerFD)
	return s, err
}

// recentProcesses has, by thread id, the process that such a thread last belonged to. Asking /proc would take as
// long as all the rest of a connect. A guess is checked before it is used.
var recentProcesses [256]atomic.Int32

func processOf(thread int) (pid int, err error) {
	recent := &recentProcesses[thread%len(recentProcesses)]
	for _, guess := range []int{int(recent.Load()), thread} {
		if unix.Tgkill(guess, thread, 0) == nil { // Signal 0 only tests whether the thread is in that process.
			return guess, nil
		}
	}
	status, err := os.ReadFile("/proc/" + strconv.Itoa(thread) + "/status")
	if err != nil {
		return 0, err
	}
	_, rest, _ := bytes.Cut(status, []byte("\nTgid:\t"))
	number, _, _ := bytes.Cut(rest, []byte("\n"))
	pid, err = strconv.Atoi(string(number))
	recent.Store(int32(pid))
	return pid, err
}

func (s socket) close() { _ = unix.Close(s.fd) }

// option is 0 for what is no socket.
func (s socket) option(name int) int {
	value, _ := unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, name)
	return value
}

// watch returns a test of whether the caller has closed the socket, which works once the copy is closed.
func (s socket) watch() (gone func() bool) {
	var file unix.Stat_t
	_ = unix.Fstat(s.fd, &file) // it is open
	return func() bool {
		target, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", s.pid, s.callerFD))
		return !strings.HasSuffix(target, fmt.Sprintf("[%d]", file.Ino))
	}
}

// inFamily gives an IP address in the form that the socket takes.
func (s socket) inFamily(to netip.AddrPort) unix.Sockaddr {
	if s.option(unix.SO_DOMAIN) == unix.AF_INET && to.Addr().Is4() {
		return &unix.SockaddrInet4{Addr: to.Addr().As4(), Port: int(to.Port())}
	}
	if to.Addr().Is4() {
		_ = unix.SetsockoptInt(s.fd, unix.IPPROTO_IPV6, unix.IPV6_V6ONLY, 0) // if it is too late, connecting says so
	}
	return &unix.SockaddrInet6{Addr: to.Addr().As16(), Port: int(to.Port())}
}

// connect never waits. On a blocking socket it only begins the handshake. The caller's own call then finds the
// socket connecting, ignores its address, and waits as usual, with its own timeout and signals.
func (s socket) connect(to unix.Sockaddr) outcome {
	flags, err := unix.FcntlInt(uintptr(s.fd), unix.F_GETFL, 0)
	if err != nil || flags&unix.O_NONBLOCK != 0 {
		return returning(0, unix.Connect(s.fd, to))
	}
	_ = unix.SetNonblock(s.fd, true)
	err = unix.Connect(s.fd, to)
	_ = unix.SetNonblock(s.fd, false)
	if err == unix.EINPROGRESS {
		return carryOn
	}
	return returning(0, err)
}

// isConnecting reports whether an earlier call has begun or made a TCP connection.
func (s socket) isConnecting() bool {
	info, err := unix.GetsockoptTCPInfo(s.fd, unix.IPPROTO_TCP, unix.TCP_INFO)
	return err == nil && info.State != unix.BPF_TCP_CLOSE
}

func ipOf(address unix.Sockaddr) netip.AddrPort {
	switch a := address.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(a.Addr), uint16(a.Port))
	case *unix.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(a.Addr).Unmap(), uint16(a.Port))
	}
	return netip.AddrPort{}
}

// encode writes an IP address as the kernel would for this socket.
func (s socket) encode(ip netip.AddrPort) []byte {
	family := s.option(unix.SO_DOMAIN)
	raw := binary.BigEndian.AppendUint16(binary.NativeEndian.AppendUint16(nil, uint16(family)), ip.Port())
	if family == unix.AF_INET {
		return append(append(raw, ip.Addr().AsSlice()...), make([]byte, 8)...)
	}
	address := ip.Addr().As16()
	return append(append(append(raw, 0, 0, 0, 0), address[:]...), 0, 0, 0, 0)
}
