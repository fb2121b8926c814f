// Package runner runs a scenario and returns its history, for package assert to judge.
package runner

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner/internal/process"
)

// Options adjust a run. The zero value is usable.
type Options struct {
	// Seed overrides the scenario's. Without either, one is drawn.
	Seed *int64
	// Bind is the host that proxies and the alert receiver listen on. The default is loopback.
	Bind string
	// Advertise is the host that substitutions give for them. The default is Bind, or loopback for a wildcard.
	Advertise string
	// Browser is the path of Chromium. The default is CHAOS_BROWSER, or else the one on PATH.
	Browser string
	// Output, if set, gets the services' output, each line behind its service's name and with secrets masked.
	// While a write to it blocks, so may the service.
	Output io.Writer
	// Progress, if set, is shown the history so far, as each phase starts and a few times a second.
	// The history is valid only during the call. Guards wait for it, and end the run if it takes over 5 s.
	Progress func(*history.History)
	// BeforePhase, if set, is called before each phase. It may block, while traffic and the last phase's faults go on.
	BeforePhase func(ctx context.Context, name string)
	// Archive, if set, must be empty, and takes the requests and calls in place of the history's slices.
	// No header or body is then left out to save memory.
	Archive *history.Archive
}

// Run plays the scenario's phases and stops all that it started. Ending ctx interrupts it.
// A run that could not be set up has a history too, whose Ending and Reason say so.
func Run(ctx context.Context, file *scenarios.File, options Options) *history.History {
	s := newSession(ctx, file, options)
	if s.start() == nil {
		s.runPhases()
	}
	return s.Close()
}

// KillAll kills every process that any run has started, for a program that must exit at once.
// Undo commands that have not finished are run in the background, in reverse order, when it does.
func KillAll() { process.KillAll() }

func (s *Session) runPhases() {
	if s.options.Archive == nil {
		s.reserveRecords()
	}
	s.prepareVisitors()
	s.startTraffic()
	s.sleep(s.scenario.Warmup)
	for i, phase := range s.scenario.Phases {
		if i > 0 && !phase.Baseline && s.scenario.Phases[i-1].Baseline {
			s.judgeBaseline()
		}
		if s.options.BeforePhase != nil && s.ctx.Err() == nil {
			s.options.BeforePhase(s.ctx, phase.Name)
		}
		if s.Begin(phase) != nil {
			return
		}
		s.await(phase)
		s.runCommandChecks(phase)
		s.endPhase()
	}
	s.runSerially()
}

const (
	// settleInterval is how far a phase with `until` may run on after its checks are decided.
	settleInterval = 100 * time.Millisecond
	// drainInterval is short, since the next phase waits while requests drain.
	drainInterval = 5 * time.Millisecond
)

func (s *Session) sleep(d time.Duration) (awake bool) {
	select {
	case <-time.After(d):
		return true
	case <-s.ctx.Done():
		return false
	}
}

// await lets a phase take its time. Its end waits for nothing, and so not for a look at the history.
func (s *Session) await(phase scenarios.Phase) {
	ctx, finish := context.WithTimeout(s.ctx, s.phaseStart+phase.For-s.recorder.Now())
	defer finish()
	if phase.Until != "" {
		s.watchers.Go(func() {
			repeatSparingly(ctx, settleInterval, func() {
				if snapshot := s.snapshot(); s.decided(phase, snapshot) && !s.wouldEndFailing(phase, *snapshot) && ctx.Err() == nil {
					index, at := len(snapshot.Phases)-1, snapshot.End
					s.recorder.Update(func(h *history.History) { h.Phases[index].Settled = at })
					finish()
				}
			})
		})
	}
	<-ctx.Done()
}

// wouldEndFailing keeps the last phase going while the target has not recovered, though no check asks about that.
// The run would otherwise be inconclusive for want of time that the scenario has given it.
func (s *Session) wouldEndFailing(phase scenarios.Phase, h history.History) bool {
	if phases := s.scenario.Phases; phase.Name != phases[len(phases)-1].Name {
		return false
	}
	h.Ending = history.Completed
	expect := slices.DeleteFunc(s.expectations(), func(e assert.Expectation) bool { return e.Phase != phase.Name })
	return slices.ContainsFunc(assert.Judge(&h, expect).Results, func(r assert.Result) bool { return r.Check == "recovery" })
}

// decided reports whether every check of the running phase has passed or failed.
func (s *Session) decided(phase scenarios.Phase, h *history.History) bool {
	// A command check runs only once the phase is otherwise over.
	expect := slices.DeleteFunc(s.expectations(), func(e assert.Expectation) bool {
		_, command := e.Check.(*assert.Command)
		return command || e.Phase != phase.Name
	})
	return len(expect) > 0 && !slices.ContainsFunc(assert.Live(h, expect), func(r assert.Result) bool {
		return r.Verdict != assert.Pass && r.Verdict != assert.Fail
	})
}

// repeatSparingly does something at once and then at intervals until ctx ends. It stretches them so that the work
// takes a tenth of a core at most.
func repeatSparingly(ctx context.Context, interval time.Duration, do func()) {
	for ctx.Err() == nil {
		began := time.Now()
		do()
		select {
		case <-time.After(max(interval, 10*time.Since(began))):
		case <-ctx.Done():
		}
	}
}

// reserveRecords sizes the history once, since growing it would for a moment need twice the memory.
func (s *Session) reserveRecords() {
	planned := 0.0
	for _, traffic := range s.scenario.Traffic {
		planned += float64(traffic.Rate) * (s.scenario.Warmup + time.Second).Seconds()
		for _, phase := range s.scenario.Phases {
			planned += float64(rateIn(phase, traffic)) * phase.For.Seconds()
		}
	}
	// Beyond this, a run that ends early would have set hundreds of megabytes aside for nothing.
	const most = 2_000_000
	records := int(min(planned*1.02, most))
	s.recorder.Update(func(h *history.History) {
		h.Requests = slices.Grow(h.Requests, records)
		if len(h.Proxies) > 0 {
			h.Calls = slices.Grow(h.Calls, records)
		}
	})
}
