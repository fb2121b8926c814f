package intercept

import (
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
)

// Supervisor intercepts the programs that it starts. If its process dies, their calls fail and none hangs.
type Supervisor struct {
	network  Network
	resolver *resolver
	bridges  bridges
}

// New returns a supervisor, or tells why this machine allows none. The caller must call Close.
func New(network Network) (*Supervisor, error) {
	if err := checkRights(); err != nil {
		return nil, unavailable(err)
	}
	return &Supervisor{network: network, resolver: newResolver(network)}, nil
}

// Start is cmd.Start with interception.
func (s *Supervisor) Start(cmd *exec.Cmd) error {
	listener, err := underFilter(cmd.Start)
	if err == nil {
		go s.serve(listener)
	}
	return err
}

// Close stops the listeners that the supervisor opened.
func (s *Supervisor) Close() {
	s.resolver.close()
	s.bridges.close()
}

// serve returns once the program and all its children have ended.
func (s *Supervisor) serve(listener int) {
	defer unix.Close(listener)
	runtime.LockOSThread()
	// From Linux 6.6, this hands the processor straight to the supervisor and back.
	_ = unix.IoctlSetInt(listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	for {
		ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || ready[0].Revents&unix.POLLHUP != 0 {
			return
		}
		var call stopped
		if ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &call) != nil {
			continue // a signal has taken the caller out of the call
		}
		result, err := s.handle(&call)
		if err != nil {
			result = carryOn
		}
		result.id = call.id
		callerLives := ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &result) == nil
		// A bad descriptor or address is the caller's own mistake, and the kernel tells it so.
		if err != nil && callerLives && !errors.Is(err, unix.EBADF) && !errors.Is(err, unix.EFAULT) {
			s.network.Missed(fmt.Errorf("a process could not be inspected: %w", err))
		}
	}
}

func (s *Supervisor) handle(call *stopped) (outcome, error) {
	switch call.number {
	case unix.SYS_SENDTO:
		return s.sendQuestion(call)
	case unix.SYS_RECVFROM:
		return s.receiveAnswer(call)
	}
	return s.connect(call)
}

// lookupDaemons would answer lookups out of sight. Without them, the C library asks the name server itself.
var lookupDaemons = []string{"/var/run/nscd/socket", "/run/nscd/socket", "/run/systemd/resolve/io.systemd.Resolve"}

func (s *Supervisor) connect(call *stopped) (outcome, error) {
	to, err := call.address(call.args[1], call.args[2])
	if err != nil || to == (Address{}) {
		return carryOn, err
	}
	if slices.Contains(lookupDaemons, to.Socket) {
		return returning(0, unix.ENOENT), nil
	}
	socket, err := call.socket()
	if err != nil {
		return carryOn, err
	}
	defer socket.close()
	switch kind := socket.option(unix.SO_TYPE); {
	case kind == unix.SOCK_DGRAM && to.IP.Port() == dnsPort:
		return s.connectToResolver(socket, to)
	case kind != unix.SOCK_STREAM || socket.isConnecting():
		return carryOn, nil
	}

	to.Name = s.resolver.nameOf(to.IP.Addr())
	switch route := s.network.Connect(to, socket.watch()); {
	case route.Refused:
		return returning(0, unix.ECONNREFUSED), nil
	case !route.To.IsValid():
		return carryOn, nil
	case to.Socket == "":
		return socket.connect(socket.inFamily(route.To)), nil
	default:
		bridge, err := s.bridges.to(route.To)
		if err != nil {
			return carryOn, err
		}
		return socket.connect(&unix.SockaddrUnix{Name: bridge}), nil
	}
}
