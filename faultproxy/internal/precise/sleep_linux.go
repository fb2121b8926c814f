package precise

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// sleep waits on a timerfd, which wakes the runtime's poller on time and ties up no thread.
func sleep(d time.Duration) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return
	}
	timer := os.NewFile(uintptr(fd), "timer")
	defer timer.Close()
	if unix.TimerfdSettime(fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(d))}, nil) == nil {
		_, _ = timer.Read(make([]byte, 8))
	}
}
