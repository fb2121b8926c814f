package faultproxy

var slowEffect = effect{
	key:      "slow",
	present:  func(f *Fault) bool { return f.Slow != 0 },
	describe: func(f *Fault) string { return f.Slow.String() },
	strike: func(f *flow, s *step) error {
		if server, ok := f.sink.(busyServer); ok && server.slowDown(s) {
			return nil
		}
		return f.delay(s, s.fault.Slow)
	},
}

// busyServer is a sink that may carry out a slow fault in a way of its own.
type busyServer interface {
	// slowDown reports whether it will.
	slowDown(*step) bool
}
