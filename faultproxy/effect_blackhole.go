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
	port:    socket.Ignoring,
	strike:  holdUntilOver,
	closing: keepSilent,
}
