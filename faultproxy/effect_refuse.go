package faultproxy

import (
	"errors"

	"github.com/chaos/chaos/faultproxy/internal/socket"
)

var refuseEffect = effect{
	key:      "refuse",
	present:  func(f *Fault) bool { return f.Refuse },
	describe: noDetail,
	check:    needsWholePort,
	port:     socket.Refusing,
	sweep: func(f *activeFault) func(*session) {
		return func(s *session) { s.cut(&ending{outcome: Dropped, drop: Reset, by: f}) }
	},
}

func needsWholePort(c Config, f *Fault) error {
	if c.Scope != nil || f.Scope != nil {
		return errors.New("refuse, blackhole, tls, dns and drop: silent would hit calls outside the scope; use drop: reset or hang")
	}
	return nil
}
