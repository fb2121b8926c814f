package runner

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
)

// Prepare plays a journey up to the named step, such as "buy.checkout", until so many visitors wait there.
// [Session.Send] and [Session.SetRate] with that name then send the step alone, so that a fault which begins in
// between meets only its calls. With nobody waiting they play the earlier steps first. Other traffic needs no preparing.
func (s *Session) Prepare(ctx context.Context, step string, visitors int) error {
	source := s.sources[step]
	if source == nil {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	return source.Prepare(ctx, visitors)
}

// sentIn names what is sent of a traffic during a phase: the phase's only_step if that is one of its steps, or else all.
func sentIn(phase scenarios.Phase, t scenarios.Traffic) string {
	if slices.ContainsFunc(t.Steps, func(step scenarios.Step) bool { return t.Name+"."+step.Name == phase.OnlyStep }) {
		return phase.OnlyStep
	}
	return t.Name
}

// phaseChange allows for the requests that fall due while one phase gives way to the next.
const phaseChange = time.Second

// prepareVisitors brings as many visitors to each only_step as its phases will send. It comes before all traffic,
// because from the first fault on the earlier steps may fail.
func (s *Session) prepareVisitors() {
	needed := map[string]int{}
	for _, phase := range s.scenario.Phases {
		for _, spec := range s.scenario.Traffic {
			step := sentIn(phase, spec)
			if step == spec.Name {
				continue
			}
			needed[step] += int(math.Ceil(float64(rateIn(phase, spec)) * (phase.For + phaseChange).Seconds()))
			if err := s.Prepare(s.ctx, step, needed[step]); err != nil {
				_ = s.end(history.BaselineBroken, fmt.Errorf("before any fault, %w", err))
				return
			}
		}
	}
}
