package faultproxy

import "errors"

// goAwayEffect lets the call be answered, and tells its caller to use the connection no further.
var goAwayEffect = effect{
	key:      "drop",
	variant:  string(GoAway),
	present:  func(f *Fault) bool { return f.Drop == GoAway },
	describe: func(*Fault) string { return string(GoAway) },
	check: func(c Config, f *Fault) error {
		if c.handler() != (httpHandler{}) {
			return errors.New("drop: goaway needs HTTP, which has a way to announce the end of a connection; use drop: close")
		}
		if f.At == AtBody {
			return errors.New("drop: goaway must come before the response headers, so it cannot be at: body")
		}
		return nil
	},
	strike: func(f *flow, s *step) error {
		if x, isExchange := f.sink.(*exchange); isExchange {
			f.call.hit(s.fault)
			x.caller.goAway()
		}
		return nil
	},
}
