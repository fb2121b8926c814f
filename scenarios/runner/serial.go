package runner

import (
	"fmt"
	"slices"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
)

const (
	// A serial run goes on past its least number of requests while a check still lacks evidence, as behind a cache.
	minSerialRequests, maxSerialRequests = 10, 100
	// serialLimit is checked between requests, so the last one may take its timeout on top.
	serialLimit = 15 * time.Second
	// Requests that wait for timeouts take seconds each, so after serialEnough fewer than the least number will do.
	serialEnough = 5 * time.Second
)

// runSerially repeats, with one request at a time, the phases whose checks must know which request made which call.
// It comes after the last phase, because anywhere else it would change what a breaker, a queue or an alert sees.
func (s *Session) runSerially() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.finishLastPhase()
	needed := s.phasesToRepeat()
	for i, phase := range s.scenario.Phases {
		if s.ctx.Err() == nil && slices.Contains(needed, phase.Name) {
			s.repeatPhase(phase, s.scenario.Phases[i+1:])
		}
	}
}

func (s *Session) phasesToRepeat() []string {
	if s.ctx.Err() != nil {
		return nil
	}
	return assert.NeedSerialRun(s.snapshot(), s.expectations())
}

func (s *Session) repeatPhase(phase scenarios.Phase, later []scenarios.Phase) {
	run := history.SerialRun{Name: s.serialName(phase), Phase: phase.Name, Start: s.recorder.Now(), Skipped: s.whyNotRepeatable(phase, later)}
	begun := run
	s.recorder.Update(func(h *history.History) { h.SerialRuns = append(h.SerialRuns, begun) })
	save := func() {
		saved := run
		s.recorder.Update(func(h *history.History) { h.SerialRuns[len(h.SerialRuns)-1] = saved })
	}
	defer save()
	if run.Skipped != "" {
		return
	}
	sender := s.newSerialSender(phase)
	healthy, recovered := s.awaitHealthy(sender, phase)
	if !recovered {
		run.Skipped = fmt.Sprintf("the target did not get back to its baseline within %v of the last phase", recoveryLimit)
		if s.ctx.Err() != nil {
			run.Skipped = "the run ended first"
		}
		return
	}
	run.Healthy = healthy
	if err := s.Prepare(s.ctx, phase.OnlyStep, maxSerialRequests); err != nil {
		run.Skipped = err.Error()
		return
	}

	again := scenarios.Phase{Name: run.Name, Faults: slices.Clone(phase.Faults)}
	for i := range again.Faults {
		again.Faults[i].Optional = true
	}
	defer s.liftAllFaults()
	if err := s.setFaults(again); err != nil {
		run.Skipped = s.end(history.SetupFailed, err).Error()
		return
	}
	run.Faulted.Start = s.recorder.Now()
	save()
	for sent := 0; sent < maxSerialRequests && s.ctx.Err() == nil && s.recorder.Now() < run.Faulted.Start+serialLimit; sent++ {
		enough := sent >= minSerialRequests && sent%minSerialRequests == 0 || s.recorder.Now() > run.Faulted.Start+serialEnough
		if enough && !slices.Contains(s.phasesToRepeat(), phase.Name) {
			break
		}
		sender.sendNext()
	}
	run.Faulted.End = s.recorder.Now()
}

func (s *Session) serialName(phase scenarios.Phase) string {
	name := phase.Name + ", one request at a time"
	for slices.ContainsFunc(s.scenario.Phases, func(p scenarios.Phase) bool { return p.Name == name }) {
		name += " (again)"
	}
	return name
}

// whyNotRepeatable tells why a phase cannot be repeated, or is empty.
func (s *Session) whyNotRepeatable(phase scenarios.Phase, later []scenarios.Phase) string {
	switch {
	case len(phase.Actions) > 0:
		return "the phase has actions, which are done only once"
	case slices.ContainsFunc(later, leavesChanges):
		return "an action of a later phase has changed the services since"
	case slices.ContainsFunc(phase.Faults, func(f scenarios.Fault) bool { return s.proxies.named(f.Proxy).remote != nil }):
		return "its faults are on a remote proxy, which others may be using"
	case slices.ContainsFunc(s.scenario.Traffic, func(t scenarios.Traffic) bool { return t.Observe != "" }):
		return "some of the traffic is only observed"
	case !slices.ContainsFunc(s.scenario.Traffic, sentSingly):
		return "the traffic comes from a command"
	}
	return ""
}

func leavesChanges(phase scenarios.Phase) bool {
	return slices.ContainsFunc(phase.Actions, func(a scenarios.Action) bool { return a.Undo == nil && a.Pause == "" && a.Restart == "" })
}

func sentSingly(t scenarios.Traffic) bool { return t.Observe == "" && t.Command == nil }
