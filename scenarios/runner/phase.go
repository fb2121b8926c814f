package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/scenarios"
)

// phaseState is guarded by the session's mutex.
type phaseState struct {
	phases     int
	inPhase    bool
	phaseStart history.Time
	undos      []undo
	// rated means that the last phase set a rate of its own.
	rated bool
}

// Begin ends the running phase, and starts this one's faults and actions. It does not wait for the phase to pass.
// An error means that the run has ended.
func (s *Session) Begin(phase scenarios.Phase) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.finishPhase()
	if len(phase.Faults) > 0 || len(phase.Actions) > 0 {
		s.armGuards()
	}
	if err := s.ctx.Err(); err != nil {
		return s.end(history.Interrupted, err)
	}
	s.phases++
	if err := s.setFaults(s.ctx, phase); err != nil {
		return s.end(history.SetupFailed, err)
	}
	s.inPhase, s.phaseStart = true, s.recorder.Now()
	begun := history.Phase{Name: phase.Name, Span: history.Span{Start: s.phaseStart}, Planned: phase.For, Baseline: phase.Baseline, Unfinished: true}
	s.recorder.Update(func(h *history.History) { h.Phases = append(h.Phases, begun) })
	if phase.Rate != 0 || s.rated {
		for _, spec := range s.scenario.Traffic {
			s.SetRate(spec.Name, rateIn(phase, spec))
		}
	}
	s.rated = phase.Rate != 0
	if s.options.Progress != nil {
		s.watchers.Go(func() { s.recorder.Inspect(s.options.Progress) })
	}
	for _, action := range phase.Actions {
		if err := s.act(phase, action); err != nil {
			return s.end(history.SetupFailed, err)
		}
	}
	return nil
}

func (s *Session) endPhase() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stampPhaseEnd()
}

func (s *Session) stampPhaseEnd() {
	if s.inPhase {
		s.inPhase = false
		s.recorder.EndPhase(s.ctx.Err() == nil)
	}
}

// finishPhase leaves the faults in place, so that one which the next phase repeats is never interrupted.
func (s *Session) finishPhase() {
	s.stampPhaseEnd()
	for _, u := range slices.Backward(s.undos) {
		s.runUndo(u)
	}
	s.undos = nil
}

// liftLimit bounds the wait for a remote proxy, whose faults expire by themselves.
const liftLimit = 5 * time.Second

// liftEverything lifts the faults first, since an undo command can be slow.
func (s *Session) liftEverything() {
	s.stampPhaseEnd()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), liftLimit)
	defer cancel()
	if err := s.setFaults(ctx, scenarios.Phase{}); err != nil {
		s.noteLeftover(err)
	}
	s.finishPhase()
}

func (s *Session) noteLeftover(err error) {
	leftover := s.recorder.Redact(err.Error())
	s.recorder.Update(func(h *history.History) { h.Leftovers = append(h.Leftovers, leftover) })
}

// setFaults replaces the faults of every proxy with the phase's.
func (s *Session) setFaults(ctx context.Context, phase scenarios.Phase) error {
	faults := map[string][]faultproxy.Fault{}
	changed := s.recorder.Now()
	for _, written := range phase.Faults {
		if !slices.ContainsFunc(s.proxies, func(p *proxy) bool { return p.name == written.Proxy }) {
			return fmt.Errorf("there is no proxy %q", written.Proxy)
		}
		fault := written.Fault
		fault.ID = s.faultID(fault, faults[written.Proxy])
		faults[written.Proxy] = append(faults[written.Proxy], fault)
		s.recorder.BeginFault(fault.ID, history.Fault{
			Phase: phase.Name, Proxy: written.Proxy, Effects: fault.Effects(), Description: fault.String(), Optional: written.Optional,
			Partial: fault.Match != nil || fault.First > 0 || fault.Probability != nil && *fault.Probability < 1,
		})
	}
	var changes errgroup.Group
	for _, p := range s.proxies {
		if p.faulted || len(faults[p.name]) > 0 {
			p.faulted = len(faults[p.name]) > 0
			changes.Go(func() error { return p.setFaults(ctx, faults[p.name]) })
		}
	}
	defer s.recorder.EndFaults(changed)
	return changes.Wait()
}

func (p *proxy) setFaults(ctx context.Context, faults []faultproxy.Fault) (err error) {
	if p.remote != nil {
		err = p.remote.SetFaults(ctx, faults...)
	} else {
		err = p.local.SetFaults(faults...)
	}
	if err != nil {
		p.faulted = true
		return fmt.Errorf("changing the faults of proxy %s: %w", p.name, err)
	}
	return nil
}

// faultID is the same for a fault that the next phase repeats, so that the proxy keeps holding its calls.
// A fault with `first` counts anew in each phase.
func (s *Session) faultID(fault faultproxy.Fault, others []faultproxy.Fault) string {
	hash := fnv.New32a()
	_ = json.NewEncoder(hash).Encode(fault) // A valid fault has a JSON form.
	if fault.First > 0 {
		fmt.Fprint(hash, s.phases)
	}
	for {
		id := fmt.Sprintf("%08x", hash.Sum32())
		if !slices.ContainsFunc(others, func(other faultproxy.Fault) bool { return other.ID == id }) {
			return id
		}
		fmt.Fprint(hash, "again")
	}
}
