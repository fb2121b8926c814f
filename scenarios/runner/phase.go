package runner

import (
	"slices"
	"sync/atomic"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
)

// phaseState is guarded by the session's mutex, but for inPhase.
type phaseState struct {
	inPhase    atomic.Bool
	phaseStart history.Time
	undos      []undo
	// paced is the last phase, whose rate and only_step still hold.
	paced scenarios.Phase
}

// Begin ends the running phase, and starts this one's faults and actions. It does not wait for the phase to pass.
// An error means that the run has ended.
func (s *Session) Begin(phase scenarios.Phase) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endPhase()
	if len(s.undos) > 0 {
		// An undo can be slow, and no fault may outlast its phase because of that.
		if err := s.liftFaultsExcept(phase.Faults); err != nil {
			return s.end(history.SetupFailed, err)
		}
		s.runUndos()
	}
	if len(phase.Faults) > 0 || len(phase.Actions) > 0 {
		s.armGuards()
	}
	if err := s.ctx.Err(); err != nil {
		return s.end(history.Interrupted, err)
	}
	if err := s.setFaults(phase); err != nil {
		return s.end(history.SetupFailed, err)
	}
	s.phaseStart = s.recorder.Now()
	begun := history.Phase{Name: phase.Name, Span: history.Span{Start: s.phaseStart}, Planned: phase.For, Baseline: phase.Baseline, Unfinished: true}
	s.recorder.Update(func(h *history.History) { h.Phases = append(h.Phases, begun) })
	s.inPhase.Store(true)
	s.pace(phase)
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

// endPhase leaves the faults in place, so that one which the next phase repeats is never interrupted.
func (s *Session) endPhase() {
	wasInPhase := s.inPhase.Swap(false)
	if wasInPhase {
		s.recorder.EndPhase(s.ctx.Err() == nil)
	}
}

// liftAllFaults ends the phase and its faults. It needs no lock.
func (s *Session) liftAllFaults() {
	s.endPhase()
	if err := s.liftFaultsExcept(nil); err != nil {
		s.noteLeftover(err)
	}
}

func (s *Session) runUndos() {
	for _, u := range slices.Backward(s.undos) {
		s.runUndo(u)
	}
	s.undos = nil
}

func (s *Session) noteLeftover(err error) {
	leftover := s.recorder.Redact(err.Error())
	s.recorder.Update(func(h *history.History) { h.Leftovers = append(h.Leftovers, leftover) })
}
