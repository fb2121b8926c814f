package faultproxy

import (
	"cmp"
	"fmt"
	"hash/crc64"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"

	"github.com/chaos/chaos/faultproxy/internal/socket"
)

// faultSet is the faults in force. It never changes, so the data path reads it without a lock.
type faultSet struct {
	faults   []*activeFault
	replaced chan struct{} // closed when another set takes over
}

// activeFault is a fault in force, with the state that its selectors need.
type activeFault struct {
	Fault
	name    string
	effects []*effect
	fits    func(*Statement) bool // whether the real failure could befall a call; the statement may be nil
	ended   chan struct{}

	mu     sync.Mutex
	random *rand.Rand
	taken  int
}

var crcTable = crc64.MakeTable(crc64.ECMA)

// successor returns the set of the given faults. Those that are in s already carry over, with their state.
func (s *faultSet) successor(faults []Fault, config Config) *faultSet {
	next := &faultSet{replaced: make(chan struct{})}
	namesakes := map[string]uint64{}
	for _, f := range faults {
		name := cmp.Or(f.ID, f.String())
		namesakes[name]++
		kept := slices.IndexFunc(s.faults, func(old *activeFault) bool { return reflect.DeepEqual(old.Fault, f) && !next.has(old) })
		if kept >= 0 {
			next.faults = append(next.faults, s.faults[kept])
			continue
		}
		// Each fault has a stream of its own, so adding one does not change which calls the others pick.
		stream := crc64.Checksum(fmt.Append(nil, name, namesakes[name]), crcTable)
		next.faults = append(next.faults, &activeFault{
			Fault: f.clone(), name: name, effects: f.effects(), fits: config.handler().fits(f), ended: make(chan struct{}),
			random: rand.New(rand.NewPCG(cmp.Or(f.Seed, config.Seed), stream)),
		})
	}
	return next
}

func (s *faultSet) has(f *activeFault) bool { return slices.Contains(s.faults, f) }

// retire releases whatever waits on the faults that next lacks.
func (s *faultSet) retire(next *faultSet) {
	for _, f := range s.faults {
		if !next.has(f) {
			close(f.ended)
		}
	}
	close(s.replaced)
}

func (s *faultSet) portMode() socket.Mode {
	mode := socket.Accepting
	for _, f := range s.faults {
		for _, e := range f.effects {
			mode = max(mode, e.port)
		}
	}
	return mode
}

// draw decides whether f picks one more matching call, and gives the seed for its random choices on that call.
func (f *activeFault) draw() (seed uint64, picked bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.First > 0 && f.taken >= f.First || f.Probability != nil && f.random.Float64() >= float64(*f.Probability) {
		return 0, false
	}
	f.taken++
	return f.random.Uint64(), true
}

func (f *activeFault) isOver() bool { return isClosed(f.ended) }

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// clone shares no memory with f, so that the caller may go on to change its own.
func (f Fault) clone() Fault {
	f.Latency, f.Slice, f.Truncate, f.Probability = copyOf(f.Latency), copyOf(f.Slice), copyOf(f.Truncate), copyOf(f.Probability)
	f.Error, f.Loss = copyOf(f.Error), copyOf(f.Loss)
	if f.Error != nil {
		f.Error.Headers = maps.Clone(f.Error.Headers)
	}
	f.Match, f.Scope = f.Match.clone(), f.Scope.clone()
	return f
}

func (m *Match) clone() *Match {
	m = copyOf(m)
	if m != nil {
		m.Headers = maps.Clone(m.Headers)
	}
	return m
}

func copyOf[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}
