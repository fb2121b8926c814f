package audit

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios/audit/internal/flow"
)

// tryHang watches one request to its end, and times the first call of a few more.
func tryHang(s *subject) {
	s.inject(history.StepReaction, audit.Hang, s.patience)
	s.provoke(1, s.longest())
	first := s.awaitRelease(max(s.patience, s.Wait/6)) // The traffic's timeout says nothing of a call that no request waits for.
	waits := []audit.Duration{first.After}
	for s.recover() && first.Seen && wantsAnother(waits) {
		waits = append(waits, s.timeCall(first).After)
	}
}

// awaitRelease gives the target time to close the call that it was kept waiting on.
func (s *subject) awaitRelease(detached time.Duration) audit.Timeout {
	const grace = 600 * time.Millisecond // A little more than the judge allows.
	if s.inFlight.Load() == 0 {          // An answer shows that it gave up only if the call is still held a moment later.
		s.await(afterglow, func(o audit.Observation) bool { return o.Stall.Seen })
	}
	switch o := s.observe(); {
	case o.Stall.Detached:
		s.await(detached, func(o audit.Observation) bool { return o.Stall.Seen })
	case o.Stall.Seen:
		s.await(grace, func(o audit.Observation) bool { return o.Stall.Released })
	}
	return s.observe().Stall
}

// wantsAnother asks for more samples the shorter the timeout, since noise then matters more, and for five if they disagree.
func wantsAnother(waits []audit.Duration) bool {
	agree := slices.Max(waits)-slices.Min(waits) < slices.Min(waits)/20
	switch timeout := waits[0].D(); {
	case timeout >= 3*time.Second:
		return false
	case !agree:
		return len(waits) < 5
	case timeout >= 750*time.Millisecond:
		return len(waits) < 2
	}
	return len(waits) < 3
}

// timeCall leaves the request in flight as soon as its first call is closed, so that its retries do not open a breaker.
func (s *subject) timeCall(first audit.Timeout) audit.Timeout {
	s.inject(history.StepTimeout, audit.Hang, first.After.D())
	s.provoke(1, first.After.D()/2)
	s.await(2*first.After.D()+time.Second, func(o audit.Observation) bool { return o.Stall.Seen })
	return s.observe().Stall
}

// tryStall keeps one call waiting in some other way, for long enough to tell whether the timeout covers that.
func tryStall(kind audit.Fault) func(*subject) {
	return func(s *subject) {
		s.inject(history.StepReaction, kind, s.overdue())
		s.provoke(1, s.overdue())
		s.awaitRelease(0)
		s.recover()
	}
}

// tryLatency delays calls by as much as the timeout lets pass on a busy machine.
func tryLatency(s *subject) {
	latency := min(time.Second, s.patience/4)
	if timeout := s.timeout(); timeout > 0 {
		latency = max(timeout-max(timeout/5, 200*time.Millisecond)-s.Healthy.CallP99.D(), timeout/2)
	}
	latency /= time.Duration(s.roundTrips()) // The timeout may be for all of them together.
	latency = max(latency.Round(10*time.Millisecond), time.Millisecond)
	s.step(s.latencyStep(history.StepReaction, latency), audit.Slow.Title(), enough)
	s.provoke(2, s.longest())
	s.recover()
}

func (s *subject) latencyStep(purpose history.Purpose, latency time.Duration) history.Step {
	faults := s.faultsOn(s.members(), flow.Entry("latency", latency), s.selectors(audit.Slow))
	return history.Step{Purpose: purpose, Fault: string(audit.Slow), Level: latency.String(), Injected: faults}
}

// roundTrips is how often a healthy request waits for the dependency.
func (s *subject) roundTrips() int {
	trips := max(s.Healthy.Calls/max(s.Healthy.Callers, 1), 1)
	if s.makes(history.Commit) {
		return max(trips, len(s.Healthy.Operations)+1) // A transaction counts as one call, and has a BEGIN too.
	}
	return trips
}
