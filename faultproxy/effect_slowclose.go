package faultproxy

import "time"

var slowCloseEffect = effect{
	key:      "slow_close",
	present:  func(f *Fault) bool { return f.SlowClose != 0 },
	describe: func(f *Fault) string { return f.SlowClose.String() },
	closing: func(f *flow, s *step) error {
		f.call.hit(s.fault)
		return f.wait(s.fault, time.Now().Add(s.fault.SlowClose))
	},
}
