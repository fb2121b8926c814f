package intercept

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

var architectures = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

// Offsets in the kernel's seccomp_data, on a little-endian machine.
const (
	numberAt       = 0
	architectureAt = 4
	// addressAt is the fifth argument, which in sendto and recvfrom is the peer's address. On a connection it is null.
	addressAt = 16 + 4*8
)

func filter(architecture uint32) []bpf.Instruction {
	allow, notify := bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}, bpf.RetConstant{Val: unix.SECCOMP_RET_USER_NOTIF}
	return []bpf.Instruction{
		bpf.LoadAbsolute{Off: architectureAt, Size: 4},
		bpf.JumpIf{Val: architecture, SkipTrue: 1},
		allow,
		bpf.LoadAbsolute{Off: numberAt, Size: 4},
		bpf.JumpIf{Val: unix.SYS_CONNECT, SkipFalse: 1},
		notify,
		// io_uring connects without a system call. Runtimes do without it where the kernel lacks it.
		bpf.JumpIf{Val: unix.SYS_IO_URING_SETUP, SkipFalse: 1},
		bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
		bpf.JumpIf{Val: unix.SYS_SENDTO, SkipTrue: 2},
		bpf.JumpIf{Val: unix.SYS_RECVFROM, SkipTrue: 1},
		allow,
		bpf.LoadAbsolute{Off: addressAt, Size: 4},
		bpf.JumpIf{Val: 0, SkipFalse: 3},
		bpf.LoadAbsolute{Off: addressAt + 4, Size: 4},
		bpf.JumpIf{Val: 0, SkipFalse: 1},
		allow,
		notify,
	}
}

// underFilter runs start on a thread that has the filter, which the processes that it starts inherit. No other
// thread gets it. It returns the descriptor on which their stopped calls arrive.
func underFilter(start func() error) (listener int, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // and never unlocked, so that the thread ends with this goroutine
		if unix.Gettid() == unix.Getpid() {
			// The main thread cannot end, so keep it busy while another does the work.
			listener, err = underFilter(start)
			runtime.UnlockOSThread()
			return
		}
		listener, err = installFilter()
		if err != nil {
			return
		}
		err = start()
		if err != nil {
			_ = unix.Close(listener)
		}
	}()
	<-done
	return listener, err
}

func installFilter() (listener int, err error) {
	architecture, known := architectures[runtime.GOARCH]
	if !known {
		return 0, fmt.Errorf("it needs an x86-64 or ARM64 processor, and this is %s", runtime.GOARCH)
	}
	code, err := bpf.Assemble(filter(architecture))
	if err != nil {
		return 0, err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, fmt.Errorf("giving up new privileges: %w", err)
	}
	program := unix.SockFprog{Len: uint16(len(code)), Filter: (*unix.SockFilter)(unsafe.Pointer(&code[0]))}
	// Without the second flag, a signal could make a call start again while the supervisor is carrying it out.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	switch errno {
	case 0:
		return int(fd), nil
	case unix.EINVAL, unix.ENOSYS:
		return 0, errors.New("it needs Linux 5.19 or later, with seccomp")
	case unix.EBUSY:
		return 0, errors.New("another program already supervises the system calls of this one")
	}
	return 0, fmt.Errorf("the seccomp filter was refused: %w", errno)
}

// checkRights tries each step of interception on this process itself.
func checkRights() error {
	listener, err := underFilter(func() error { return nil })
	if err != nil {
		return err
	}
	defer unix.Close(listener)
	copied, err := borrow(unix.Getpid(), listener)
	if err != nil {
		return fmt.Errorf("this process may not borrow a socket (%w); a container needs --cap-add SYS_PTRACE for that", err)
	}
	return unix.Close(copied)
}

// borrow returns a copy of another process's descriptor.
func borrow(pid, fd int) (int, error) {
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(process)
	return unix.PidfdGetfd(process, fd, 0)
}
