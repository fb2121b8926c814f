package audit

import (
	"context"
	"fmt"
	"time"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner"
)

// pollInterval is short enough to act between two attempts of one request.
const pollInterval = 5 * time.Millisecond

// auditor is an audit under way. Once it has ended, its methods return at once.
type auditor struct {
	Options
	ctx      context.Context
	session  *runner.Session
	subjects []*subject
	log      history.Audit
	reader   audit.Reader
	// report is what had been seen at the last call of judge.
	report audit.Report
	// ending and reason are set when the audit gives up by itself.
	ending history.Ending
	reason string
	// stuck means that the target did not get over an experiment that it was not expected to survive.
	stuck bool
}

// recording reports whether the session still records.
func (a *auditor) recording() bool {
	select {
	case <-a.session.Done():
		return false
	default:
		return true
	}
}

func (a *auditor) alive() bool { return a.recording() && a.ending == "" && !a.stuck }

// stop ends the audit for a reason of its own, unless it has ended already.
func (a *auditor) stop(ending history.Ending, reason string) {
	if a.ending == "" {
		a.ending, a.reason = ending, reason
	}
}

func (a *auditor) note(format string, args ...any) {
	a.log.Notes = append(a.log.Notes, fmt.Sprintf(format, args...))
}

// begin starts a step, with its faults and no others. The length is only shown.
func (a *auditor) begin(step history.Step, title string, length time.Duration) {
	if !a.alive() {
		return
	}
	step.Phase = fmt.Sprintf("%d. %s", len(a.log.Steps)+1, title)
	phase := scenarios.Phase{Name: step.Phase, For: length, Baseline: step.Purpose == history.StepIdle || step.Purpose == history.StepHealthy}
	for _, text := range step.Injected {
		fault, err := parseFault(text)
		if err != nil {
			a.stop(history.SetupFailed, fmt.Sprintf("the fault %s: %v", text, err))
			return
		}
		phase.Faults = append(phase.Faults, fault)
	}
	if a.session.Begin(phase) == nil { // An error has ended the session, and is in its history.
		a.log.Steps = append(a.log.Steps, step)
	}
}

// inspect shows look the history so far, as that of an audit.
func (a *auditor) inspect(look func(*history.History)) {
	a.session.Inspect(func(h *history.History) {
		view := *h
		view.Audit = &a.log
		look(&view)
	})
}

// observe tells what the running step has shown.
func (a *auditor) observe() (o audit.Observation) {
	a.inspect(func(h *history.History) { o = a.reader.Observe(h) })
	return o
}

func (a *auditor) judge() {
	a.inspect(func(h *history.History) { a.report = a.reader.Report(h) })
}

// trustworthy reports whether the history is whole, and ends the audit if not: a missed call would look like a breaker.
func (a *auditor) trustworthy() bool {
	whole := true
	a.inspect(func(h *history.History) {
		if len(h.Gaps) > 0 {
			whole = false
			a.stop(history.SetupFailed, fmt.Sprintf("calls through %s may have been missed: %s", h.Gaps[0].Proxy, h.Gaps[0].Reason))
		}
	})
	return whole && a.recording()
}

// sleep reports whether the audit goes on.
func (a *auditor) sleep(d time.Duration) bool {
	if !a.alive() {
		return false
	}
	select {
	case <-time.After(d):
	case <-a.session.Done():
	}
	return a.alive()
}

// await polls until the running step has shown something, and reports whether it did within the limit.
func (a *auditor) await(limit time.Duration, shown func(audit.Observation) bool) bool {
	for began := time.Now(); ; {
		if shown(a.observe()) {
			return true
		}
		// The longer the wait, the less a few milliseconds matter.
		waited := time.Since(began)
		if waited > limit || !a.sleep(max(pollInterval, waited/50)) {
			return false
		}
	}
}
