package faultproxy

import (
	"strings"

	"github.com/chaos/chaos/faultproxy/internal/socket"
)

// effects lists every effect, in the order in which those of one fault apply.
var effects = []*effect{
	&dnsErrorEffect,
	&dnsTimeoutEffect,
	&dnsMovedEffect,
	&refuseEffect,
	&blackholeEffect,
	&handshakeEffect,
	&silentEffect,
	&latencyEffect,
	&slowEffect,
	&hangEffect,
	&errorEffect,
	&dropEffect,
	&goAwayEffect,
	&lossEffect,
	&truncateEffect,
	&corruptEffect,
	&sliceEffect,
	&bandwidthEffect,
	&slowCloseEffect,
}

// effect is one thing that a fault can do.
type effect struct {
	key      string
	variant  string // the value of the key, where that makes it a different effect
	unlisted bool   // scenario files have no such key
	present  func(*Fault) bool
	describe func(*Fault) string        // the words after the key
	check    func(Config, *Fault) error // nil if every proxy can do it

	// An effect sets those of the following that it needs.

	// strike acts once on an HTTP exchange, at the fault's placement, and on each chunk of a connection.
	// It may wait, and ends the call by returning an error.
	strike func(*flow, *step) error
	// anywhere makes strike act at whichever placement comes next, as a dead network does.
	anywhere bool
	// shaper makes the state that acts on the pieces of a response body or of a connection.
	shaper func(*step) shaper
	// closing runs before the end of a response body or of a direction is passed on.
	closing func(*flow, *step) error
	// sweep returns what to do, without waiting for traffic, to each live connection and each new relay; or nil.
	sweep func(*activeFault) func(*session)
	// begin runs once, as the fault comes into force.
	begin func(*Proxy, *activeFault)
	// port is how the listening port behaves meanwhile.
	port socket.Mode
}

func (e *effect) visitor(f *activeFault) func(*session) {
	if e.sweep == nil {
		return nil
	}
	return e.sweep(f)
}

func (f *Fault) effects() []*effect {
	var present []*effect
	for _, e := range effects {
		if e.present(f) {
			present = append(present, e)
		}
	}
	return present
}

// Effects lists the scenario keys of what f does, such as "latency" and "drop". The drops that cut no call are
// "drop_silent" and "drop_goaway", and the DNS faults that give no error are "dns_timeout" and "dns_moved".
func (f Fault) Effects() []string {
	names := []string{}
	for _, e := range f.effects() {
		names = append(names, strings.TrimSuffix(e.key+"_"+e.variant, "_"))
	}
	return names
}

func effectKeys() []string {
	var keys []string
	for _, e := range effects {
		if e.variant == "" && !e.unlisted {
			keys = append(keys, e.key)
		}
	}
	return keys
}

func noDetail(*Fault) string { return "" }
