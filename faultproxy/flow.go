package faultproxy

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/chaos/chaos/faultproxy/internal/precise"
)

// A caller that has closed a TCP connection may still expect what it wrote to arrive. Waits shorter than this run their course.
const deliveryGrace = 5 * time.Second

// flow applies the faults in force to one HTTP exchange, or to one direction of a connection.
// One goroutine uses it at a time.
type flow struct {
	ctx     context.Context
	session *session
	call    *liveCall
	sink    sink

	direction Direction       // empty on HTTP
	gone      <-chan struct{} // on a connection, closed when the caller has left

	set   *faultSet
	steps []*step
	round int       // counts a connection's chunks, each of which meets every step anew
	ready time.Time // when the bytes at hand arrived, plus the delays that they have had
}

// sink is where a flow's bytes go.
type sink interface {
	send(piece []byte) error
	// stalling comes before each wait.
	stalling()
}

// step is one effect of one fault, with its state on one flow.
type step struct {
	fault  *activeFault
	effect *effect
	drawn  bool
	random *rand.Rand // nil if the fault passed this call over
	shaper shaper
	struck int // the last round in which it did, plus 1

	lostLast bool // of a loss: it took the chunk before this one
}

// refresh brings the steps up to date with the faults in force, and returns them.
func (f *flow) refresh() []*step {
	set := f.session.faults()
	if set == f.set {
		return f.steps
	}
	var delays, others []*step
	for _, fault := range set.faults {
		if f.direction != "" && !fault.covers(f.direction) {
			continue
		}
		for _, e := range fault.effects {
			next := &step{fault: fault, effect: e}
			if i := slices.IndexFunc(f.steps, func(s *step) bool { return s.fault == fault && s.effect == e }); i >= 0 {
				next = f.steps[i]
			}
			if e == &latencyEffect || e == &slowEffect {
				delays = append(delays, next)
			} else {
				others = append(others, next)
			}
		}
	}
	// Delays go first, or an error listed before one would cancel it.
	f.set, f.steps = set, append(delays, others...)
	return f.steps
}

// picks reports whether the step's fault selects the call. It draws as late as it can, so that a call which an
// earlier fault ended does not use up a later one's count.
func (f *flow) picks(s *step) bool {
	if !s.drawn {
		s.drawn = true
		seed, picked := f.call.pickedBy(s.fault)
		if picked {
			s.random = rand.New(rand.NewPCG(seed, uint64(len(f.direction)<<8+len(s.effect.key))))
		}
	}
	return s.random != nil
}

// strike runs the effects placed here that have not yet run. A call that one fault releases meets those that replaced it.
func (f *flow) strike(at Placement) error {
	for {
		steps := f.refresh()
		i := slices.IndexFunc(steps, func(s *step) bool {
			return s.effect.strike != nil && s.struck <= f.round && f.isPlaced(s, at) && f.picks(s)
		})
		if i < 0 {
			return nil
		}
		steps[i].struck = f.round + 1
		if err := steps[i].effect.strike(f, steps[i]); err != nil {
			return err
		}
	}
}

func (f *flow) isPlaced(s *step, at Placement) bool {
	return f.direction != "" || s.effect.anywhere || s.fault.placement() == at
}

// closing runs the effects that put off the end of the stream.
func (f *flow) closing() error {
	for _, s := range f.refresh() {
		if s.effect.closing != nil && f.picks(s) {
			if err := s.effect.closing(f, s); err != nil {
				return err
			}
		}
	}
	return nil
}

// hold is a wait that the call's record shows.
func (f *flow) hold(s *step, until time.Time) error {
	f.call.hit(s.fault)
	if !until.IsZero() && time.Until(until) <= 0 {
		return nil
	}
	number := f.call.hold(s.fault, s.effect.key, until.IsZero())
	err := f.wait(s.fault, until)
	if err == nil {
		f.call.release(number)
	}
	return err
}

// wait returns at the given time or when the fault ends, whichever is first. The zero time never comes.
func (f *flow) wait(fault *activeFault, until time.Time) error {
	f.sink.stalling()
	var due <-chan time.Time
	if !until.IsZero() {
		timer := time.NewTimer(time.Until(until) - precise.Margin)
		defer timer.Stop()
		due = timer.C
	}
	for gone := f.gone; ; gone = nil {
		select {
		case <-due:
			precise.SleepUntil(until)
		case <-fault.ended:
		case <-f.ctx.Done():
		case <-gone:
			f.call.endIfHeld(endHungUp)
			if until.IsZero() || time.Until(until) > deliveryGrace {
				return endHungUp
			}
			continue
		}
		return f.ctx.Err()
	}
}
