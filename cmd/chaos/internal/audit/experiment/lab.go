package experiment

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/audit"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner"
)

const pollInterval = 3 * time.Millisecond

// lab is a running scenario. Once it has ended, its methods return at once.
type lab struct {
	Options
	ctx     context.Context
	session *runner.Session
	report  *audit.Report
	phases  int
}

// running reports whether the session still records.
func (l *lab) running() bool { return !closed(l.session.Done()) }

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (l *lab) alive() bool { return l.running() && l.report.Ending == "" }

// trustworthy reports whether the history is whole, and ends the audit if not: a missed call would look like a breaker.
func (l *lab) trustworthy() bool {
	whole := true
	l.session.Inspect(func(h *history.History) {
		if whole = len(h.Gaps) == 0; !whole {
			l.stop(history.SetupFailed, fmt.Sprintf("calls through %s may have been missed: %s", h.Gaps[0].Proxy, h.Gaps[0].Reason))
		}
	})
	return whole && l.running()
}

// begin starts a phase with these faults and no others, and returns its name. The length is only shown.
func (l *lab) begin(title string, length time.Duration, faults ...scenarios.Fault) string {
	l.phases++
	phase := scenarios.Phase{Name: fmt.Sprintf("%d. %s", l.phases, title), For: length, Faults: faults}
	if l.alive() {
		_ = l.session.Begin(phase) // An error has ended the session, and is in its history.
	}
	return phase.Name
}

// see reads a phase of the history so far.
func see[T any](l *lab, phase string, read func(*history.History, string) T) (value T) {
	l.session.Inspect(func(h *history.History) { value = read(h, phase) })
	return value
}

// now is the time on the history's clock.
func (l *lab) now() (now history.Time) {
	l.session.Inspect(func(h *history.History) { now = h.End })
	return now
}

func (l *lab) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-l.session.Done():
	}
	return l.alive()
}

// await polls until a condition holds, and reports whether it did within the limit.
func (l *lab) await(limit time.Duration, holds func(*history.History) bool) (held bool) {
	for end := time.Now().Add(limit); ; {
		l.session.Inspect(func(h *history.History) { held = holds(h) })
		if held || time.Now().After(end) || !l.sleep(pollInterval) {
			return held
		}
	}
}

// sender sends one traffic's requests.
type sender struct {
	*lab
	spec scenarios.Traffic
	// interval is the time between requests at the traffic's rate.
	interval time.Duration
	// patience is how long a request may take.
	patience time.Duration
	lastSent time.Time
	inFlight sync.WaitGroup
}

func (l *lab) newSender(spec scenarios.Traffic) *sender {
	s := &sender{lab: l, spec: spec, interval: 100 * time.Millisecond, patience: l.Wait}
	if spec.Rate > 0 {
		s.interval = time.Duration(float64(time.Second) / float64(spec.Rate))
	}
	if spec.Timeout > 0 {
		s.patience = spec.Timeout
	}
	return s
}

// launch sends a request once the gap has passed since the last, and does not wait for its answer.
func (s *sender) launch(gap time.Duration) {
	if !s.sleep(time.Until(s.lastSent.Add(gap))) {
		return
	}
	s.lastSent = time.Now()
	s.inFlight.Go(func() {
		// The traffic's own timeout comes first, where it has one.
		ctx, cancel := context.WithTimeout(s.ctx, s.patience+time.Second)
		defer cancel()
		s.session.Send(ctx, s.spec.Name)
	})
}

// send is launch, and waits for all answers.
func (s *sender) send(gap time.Duration) {
	s.launch(gap)
	s.inFlight.Wait()
}
