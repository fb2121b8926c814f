package faultproxy

import (
	"math/rand/v2"
	"time"
)

// Drop is a way to end a connection. On TCP a Reset or Close strikes at once or, given a Direction or AtResponse, when bytes
// next flow that way; those bytes are lost. Latency in the same fault comes first.
type Drop string

// The ways to drop. On HTTP/2, Reset resets the one stream and Close closes the whole connection.
const (
	Reset Drop = "reset"
	Close Drop = "close"
	// Silent makes the connections that are open as the fault begins say nothing, for good. New ones work.
	Silent Drop = "silent"
	// GoAway lets the call finish, and announces the end: GOAWAY on HTTP/2, and Connection: close on HTTP/1.1.
	GoAway Drop = "goaway"
)

// Values lists the spellings.
func (Drop) Values() []string { return []string{"reset", "close", "silent", "goaway"} }

// UnmarshalText accepts one of Values.
func (d *Drop) UnmarshalText(text []byte) error { return setEnum(d, text) }

// MarshalText writes the spelling.
func (d Drop) MarshalText() ([]byte, error) { return []byte(d), nil }

var dropEffect = effect{
	key:      "drop",
	present:  func(f *Fault) bool { return f.Drop == Reset || f.Drop == Close },
	describe: func(f *Fault) string { return string(f.Drop) },
	strike: func(f *flow, s *step) error {
		f.call.hit(s.fault)
		return dropped(s.fault.Drop)
	},
	sweep: func(f *activeFault) func(*session) {
		if f.Direction != "" || f.placement() != AtRequest {
			return nil
		}
		return pickedRelays(f, func(r *relay, seed uint64) {
			if f.Latency == nil {
				r.drop(f)
				return
			}
			r.session.spawn(func() {
				select {
				case <-time.After(f.Latency.draw(f.Jitter, rand.New(rand.NewPCG(seed, 0)))):
					r.drop(f)
				case <-f.ended:
				case <-r.session.ctx.Done():
				}
			})
		})
	},
}

func (r *relay) drop(f *activeFault) {
	r.call.hit(f)
	r.session.cut(dropped(f.Drop))
}
