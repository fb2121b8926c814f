package faultproxy

import (
	"errors"
	"math/rand/v2"
)

// silentEffect puts the connections that are open as it begins into a blackhole of their own, which never ends.
var silentEffect = effect{
	key:      "drop",
	variant:  string(Silent),
	present:  func(f *Fault) bool { return f.Drop == Silent },
	describe: func(*Fault) string { return string(Silent) },
	check: func(c Config, f *Fault) error {
		if f.Match != nil || f.At != "" || f.Direction != "" {
			return errors.New("drop: silent acts on whole connections, so it takes no match, at or direction; probability and first pick connections")
		}
		return needsWholePort(c, f)
	},
	sweep: func(f *activeFault) func(*session) {
		silence := &faultSet{faults: []*activeFault{{
			Fault: Fault{Blackhole: true}, name: f.name, effects: []*effect{&blackholeEffect}, fits: fitsAll,
			random: rand.New(rand.NewPCG(0, 0)), // a blackhole makes no random choice
		}}}
		return func(s *session) {
			_, picked := f.draw()
			if picked {
				s.silence.Store(silence)
			}
		}
	},
}

// ResetSilent resets the connections that a [Silent] drop has left dead, so that a caller which never noticed
// can connect again.
func (p *Proxy) ResetSilent() {
	for _, s := range p.liveSessions() {
		if s.silence.Load() != nil {
			s.cut(dropped(Reset))
		}
	}
}
