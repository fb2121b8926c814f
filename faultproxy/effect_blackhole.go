package faultproxy

import (
	"errors"
	"runtime"

	"github.com/chaos/chaos/faultproxy/internal/socket"
)

var blackholeEffect = effect{
	key:      "blackhole",
	present:  func(f *Fault) bool { return f.Blackhole },
	describe: noDetail,
	check: func(c Config, f *Fault) error {
		if runtime.GOOS != "linux" {
			return errors.New("blackhole works only on Linux; use hang, which stalls a call once it has connected")
		}
		return needsWholePort(c, f)
	},
	port:     socket.Ignoring,
	strike:   holdUntilOver,
	anywhere: true,
	closing:  keepSilent,
}

// blackhole returns a fault under which nothing at all reaches a caller, or nil.
func (s *faultSet) blackhole() *activeFault {
	for _, f := range s.faults {
		if f.Blackhole {
			return f
		}
	}
	return nil
}

// awaitNetwork holds back what belongs to no call, such as the answer to a PING, while the connection is blackholed.
func (s *session) awaitNetwork() error {
	for f := s.faults().blackhole(); f != nil; f = s.faults().blackhole() {
		select {
		case <-f.ended:
		case <-s.ctx.Done():
			return s.ctx.Err()
		}
	}
	return nil
}
