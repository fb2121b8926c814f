package audit

import (
	"fmt"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
)

// subject is one traffic's use of one dependency, and the moves that experiments on it share.
type subject struct {
	*sender
	dependency audit.Dependency
	// Use is what has been seen of it, as of the last refresh.
	audit.Use
	// pace is the time between requests. It is the traffic's interval, unless the target was seen to take more.
	pace time.Duration
	// last is the last fault that was injected.
	last audit.Fault
	// sticky means that calls were seen not to return to a replica, so that it is no use waiting for them.
	sticky bool
}

func newSubject(s *sender, d audit.Dependency, u audit.Use) *subject {
	return &subject{sender: s, dependency: d, Use: u, pace: s.interval}
}

func (s *subject) refresh() {
	s.judge()
	if u := s.report.Use(s.dependency.Name, s.Traffic); u != nil {
		s.Use = *u
	}
}

// members are the proxies of the dependency.
func (s *subject) members() []string {
	return slices.Concat([]string{s.dependency.Name}, s.Replicas, s.Standbys)
}

// step begins a step about the subject.
func (s *subject) step(step history.Step, title string, length time.Duration) {
	step.Proxy, step.Traffic = s.dependency.Name, s.Traffic
	if len(step.Injected) > 0 {
		s.last = audit.Fault(step.Fault)
	}
	s.begin(step, s.dependency.Name+": "+title, length)
}

// inject begins a step with a fault on the whole dependency.
func (s *subject) inject(purpose history.Purpose, kind audit.Fault, length time.Duration, more ...string) {
	s.step(history.Step{Purpose: purpose, Fault: string(kind), Injected: s.faults(kind, more...)}, kind.Title(), length)
}

// enough is the time after which one request will do for an answer.
const enough = 1500 * time.Millisecond

// nextCall is the longest that the next call should be in coming.
func (s *subject) nextCall() time.Duration { return 2*s.Healthy.CallGap.D() + time.Second }

// provoke sends one request at a time until so many have met the fault, or they have stopped making calls. It leaves
// a request in flight that has waited for as long as watch.
func (s *subject) provoke(callers int, watch time.Duration) {
	if s.Healthy.Background {
		s.provokeWork()
		return
	}
	for began := time.Now(); s.alive(); {
		s.launch(s.pace)
		if !s.drainTo(0, watch) {
			return
		}
		switch o := s.observe(); {
		case o.Callers >= callers, o.Open:
			return
		case o.Callers > 0 && o.Quiet == 0 && time.Since(began) > enough, time.Since(began) > enough+s.nextCall():
			return
		}
	}
}

// try is the simplest experiment: a few requests under a fault.
func (s *subject) try(kind audit.Fault, callers int, more ...string) {
	s.inject(history.StepReaction, kind, enough, more...)
	s.provoke(callers, s.longest())
	if s.Healthy.Cached {
		s.send(afterglow) // What the cache made of the answer shows only in the next request.
	}
	if s.Healthy.Background {
		s.watchForRepeat(s.repeatTime())
	}
	s.recover()
}

// timeout is how long the target waits for a call that hangs, or 0 if it was not seen to give up.
func (s *subject) timeout() time.Duration {
	if s.Timeout == nil || !s.Timeout.Seen {
		return 0
	}
	return s.Timeout.After.D()
}

// cooldown is 0 without a breaker.
func (s *subject) cooldown() time.Duration {
	if !s.Breaker.Opened() || s.Breaker.Cooldown == nil {
		return 0
	}
	return s.Breaker.Cooldown.After.D()
}

// overlap sends a request without waiting for earlier ones. It leaves each the time that a healthy one takes, so that
// the target has no more work than before, only more waiting.
func (s *subject) overlap(gap time.Duration) {
	const mostInFlight = 16 // More would pile up in front of a target with few workers.
	s.drainTo(mostInFlight-1, s.longest())
	s.launch(max(gap, s.Healthy.RequestP50.D()*3/2))
}

// overdue is how long a request must wait to show that the timeout, and the retries that follow it, do not apply.
func (s *subject) overdue() time.Duration {
	hang, _ := s.Reaction(audit.Hang)
	return min(max(4*s.timeout(), hang.Wait.D()*3/2, 2*time.Second), s.longest())
}

// recover lifts the faults and waits until all is well. If that does not come, the audit ends.
func (s *subject) recover() bool {
	if s.alive() && !s.recoversWithin(s.Wait) && s.alive() {
		s.stop(audit.NotRecovered, fmt.Sprintf("%s had not recovered %v after the end of %s on %s; if its cooldown is longer, raise --wait",
			s.caller(), s.Wait, s.last.Title(), s.dependency.Name))
	}
	return s.alive()
}

func (s *subject) caller() string {
	if s.Traffic == "" {
		return "the target"
	}
	return s.Traffic
}

func (s *subject) recoversWithin(limit time.Duration) bool {
	s.step(history.Step{Purpose: history.StepRecovery, Fault: string(s.last)}, "recovering", limit)
	began := time.Now()
	s.drain()
	needed := s.successesToClose()
	for gap := s.pace; s.alive() && time.Since(began) < limit+time.Duration(needed)*s.interval; {
		s.send(gap)
		if s.Healthy.Background {
			s.await(s.nextCall(), func(o audit.Observation) bool { return o.Healthy > 0 && !o.Working })
		}
		o := s.observe()
		s.sticky = s.sticky || o.Healthy >= needed && time.Since(began) > s.Wait/3
		if o.Healthy >= needed && (!o.ReplicaMissing || s.sticky) {
			s.log.Steps[len(s.log.Steps)-1].Succeeded = true
			return true
		}
		// A long wait is for a cooldown or a health check, which more requests do not shorten.
		if o.Healthy == 0 && time.Since(began) > enough || o.Healthy >= needed {
			gap = s.interval
		} else {
			gap = s.pace
		}
	}
	return false
}

// successesToClose is enough healthy requests for a half-open breaker, which would open again on a single failure.
func (s *subject) successesToClose() int {
	switch b := s.Breaker; {
	case s.Healthy.Background || s.expiring():
		return 1
	case b != nil && !b.Opened():
		return 3
	case b != nil && b.Probes != nil && b.Probes.Seen:
		return max(10, b.Probes.Calls+2)
	}
	return 10
}

// expiring reports whether calls come only as a cache expires, so that each has to be waited for.
func (s *subject) expiring() bool {
	return s.Healthy.Cached && s.Healthy.Callers*5 < s.Healthy.Requests
}

// countable reports whether a request without a call, or with several, means something.
func (s *subject) countable() bool {
	return !s.Healthy.Background && !s.Healthy.Crowded && !s.expiring()
}

// awaited reports whether requests wait for the calls.
func (s *subject) awaited() bool {
	return !s.Healthy.Background && (s.Timeout == nil || !s.Timeout.Detached)
}

// quicken tries requests at five times the traffic's rate, and keeps to that if they fare as in the baseline. A rate
// limit in the target would otherwise look like a breaker.
func (s *subject) quicken() {
	const requests, fastest = 40, 10 * time.Millisecond
	quick := max(s.interval/5, fastest)
	if s.Burst == 0 || quick >= s.interval || !s.countable() || s.traffic.Browser != nil {
		return
	}
	s.step(history.Step{Purpose: history.StepPrepare}, "a quicker pace", requests*quick)
	for sent, began := 0, time.Now(); sent < requests && time.Since(began) < enough; sent++ {
		s.send(quick)
	}
	o := s.observe()
	if o.Served == o.Requests && (s.dependency.TCP || 3*o.Callers*s.Healthy.Requests >= 2*s.Healthy.Callers*o.Requests) {
		s.pace = quick
	} else {
		s.sleep(time.Second)
	}
}
