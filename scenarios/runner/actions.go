package runner

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner/internal/kube"
	"github.com/chaos/chaos/scenarios/runner/internal/process"
	"github.com/chaos/chaos/scenarios/runner/internal/traffic"
)

// commandLimit is how long `undo` may take, and how far `run` may outlast its phase.
// It allows for a rollout, and still ends a command that hangs.
const commandLimit = time.Minute

// undo is done at the end of a phase, however the run ends.
type undo struct {
	history.Action
	do func() error
}

func (s *Session) act(phase scenarios.Phase, action scenarios.Action) error {
	switch {
	case action.Run != nil:
		return s.runCommand(phase, action)
	case action.KillPod != nil:
		return s.killPods(phase, *action.KillPod)
	}
	name := cmp.Or(action.Kill, action.Stop, action.Start, action.Restart, action.Pause)
	svc := s.services[name]
	if svc == nil {
		return fmt.Errorf("there is no service %q", name)
	}
	start := func() error { return svc.Start(s.ctx) }
	done := history.Action{Phase: phase.Name, Subject: name}
	var do func() error
	switch name {
	case action.Kill:
		done.Kind, do = "kill", svc.Kill
	case action.Stop:
		done.Kind, do = "stop", svc.Stop
	case action.Start:
		done.Kind, do = "start", start
	case action.Restart:
		done.Kind, do = "restart", func() error {
			if err := svc.Stop(); err != nil {
				return err
			}
			return start()
		}
	case action.Pause:
		done.Kind, do = "pause", svc.Pause
		s.undos = append(s.undos, undo{history.Action{Phase: phase.Name, Kind: "resume", Subject: name}, svc.Resume})
	}
	return s.perform(done, do)
}

// perform does an action and records it, from its start, so that a live view shows a slow one.
func (s *Session) perform(action history.Action, do func() error) error {
	action.Subject, action.Start = s.recorder.Redact(action.Subject), s.recorder.Now()
	s.recorder.Update(func(h *history.History) { h.Actions = append(h.Actions, action) })
	err := do()
	ended := action
	ended.End = s.recorder.Now()
	if err != nil {
		ended.Error = s.recorder.Redact(err.Error())
		err = fmt.Errorf("%s %s: %w", action.Kind, action.Subject, err)
	}
	s.recorder.Update(func(h *history.History) { h.Actions[len(h.Actions)-1] = ended })
	return err
}

// runUndo ends the run if it fails, since later phases would not run in the world that they assume.
func (s *Session) runUndo(u undo) {
	if err := s.perform(u.Action, u.do); err != nil {
		s.noteLeftover(err)
		_ = s.end(history.SetupFailed, err)
	}
}

// runCommand arranges the undo first, since a command that fails or is cut off may have done half its work.
func (s *Session) runCommand(phase scenarios.Phase, action scenarios.Action) error {
	if action.Undo != nil {
		spec := process.Spec{Command: *action.Undo, Dir: action.Dir}
		cleanup, err := process.AddCleanup(process.UndoActions, spec)
		if err != nil {
			return err
		}
		s.undos = append(s.undos, undo{history.Action{Phase: phase.Name, Kind: "undo", Subject: traffic.CommandText(*action.Undo)}, func() error {
			defer cleanup.Cancel()
			return process.RunWithin(context.Background(), commandLimit, spec)
		}})
	}
	return s.perform(history.Action{Phase: phase.Name, Kind: "run", Subject: traffic.CommandText(*action.Run)}, func() error {
		return process.RunWithin(s.ctx, phase.For+commandLimit, process.Spec{Command: *action.Run, Dir: action.Dir})
	})
}

func (s *Session) killPods(phase scenarios.Phase, spec scenarios.KillPod) error {
	pods, err := kube.Choose(s.ctx, spec, s.seed)
	return s.perform(history.Action{Phase: phase.Name, Kind: "kill_pod", Subject: cmp.Or(strings.Join(pods, ", "), spec.Selector)}, func() error {
		if err != nil {
			return err
		}
		for _, p := range s.proxies {
			if p.remote != nil {
				p.remote.ExpectLoss(pods...)
			}
		}
		return kube.Delete(s.ctx, spec.Cluster, pods)
	})
}
