package audit

import (
	"time"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
)

// tryAttempts fails the calls of a few requests, unless the search for a breaker has done so. It then counts the
// attempts that a breaker cut short.
func tryAttempts(s *subject) {
	const mostTries = 3
	if _, tried := s.Reaction(s.outage()); !tried {
		s.try(s.outage(), s.fewCallers())
		s.refresh()
	}
	for range mostTries {
		r := s.Retries
		if r == nil || !r.AtLeast || r.Background || !s.Breaker.Opened() || s.dependency.TCP || s.Healthy.Calls != s.Healthy.Requests || len(s.members()) > 1 {
			return
		}
		s.shieldOneRequest()
		if !s.recover() {
			return
		}
		s.refresh()
	}
}

// shieldOneRequest fails one call at a time, and in the pause before the next sends a healthy request, which sets
// the breaker's count back. Without a pause that cannot be done.
func (s *subject) shieldOneRequest() {
	failOne := func() { s.inject(history.StepShield, s.outage(), enough, "first: 1") }
	failOne()
	s.launch(s.pace)
	for struck := 1; s.alive(); struck++ {
		s.await(s.patience, func(o audit.Observation) bool { return o.Failed >= struck || s.inFlight.Load() == 0 })
		if s.observe().Failed < struck {
			return
		}
		s.session.Send(s.ctx, s.Traffic)
		if s.inFlight.Load() == 0 {
			return
		}
		failOne()
	}
}

// tryResets takes a few requests, since only one that finds no connection in the pool shows its attempts for certain.
func tryResets(s *subject) { s.try(audit.Reset, s.fewCallers()) }

// fewCallers is one where each has to be waited for.
func (s *subject) fewCallers() int {
	if s.expiring() {
		return 1
	}
	return 3
}

// tryNotFound goes on for long enough to open the breaker, if that counts a 404 as a failure.
func tryNotFound(s *subject) {
	switch {
	case s.expiring():
		s.try(audit.NotFound, 1)
	case !s.Breaker.Opened():
		s.try(audit.NotFound, 2)
	default:
		needed := s.Breaker.MostCalls()*max(s.Breaker.Copies, 1) + 2*s.successesToClose()
		s.inject(history.StepReaction, audit.NotFound, longestStreak)
		for began, o := time.Now(), s.observe(); s.alive() && !o.Opened && (o.Callers < needed || o.Quiet > 0) && time.Since(began) < longestStreak; o = s.observe() {
			s.send(s.pace)
		}
		s.recover()
	}
}

func honoursRetryAfter(s *subject) bool {
	r, _ := s.Reaction(audit.Throttled)
	return s.awaited() && r.HonoursRetryAfter()
}

// tryLongWait asks one request to wait for an hour. A worker that obeys is lost for that long, so it comes last, and
// a target that is left without one ends the experiments but not the audit.
func tryLongWait(s *subject) {
	const watch = 5 * time.Second // Longer than a user waits.
	s.inject(history.StepReaction, audit.LongWait, watch, "first: 1")
	s.provoke(1, watch)
	s.step(history.Step{Purpose: history.StepPrepare}, "healthy", 0)
	for began := time.Now(); s.alive() && s.observe().Healthy < s.successesToClose(); {
		s.launch(s.pace)
		if !s.drainTo(1, watch) || time.Since(began) > watch+s.nextCall() {
			s.giveUp()
		}
	}
}

// giveUp ends the experiments, once the target is stuck as the last one expected it might be.
func (s *subject) giveUp() {
	if s.alive() {
		s.note("The target did not get over %s on %s, so no experiment was made after that.", s.last.Title(), s.dependency.Name)
	}
	s.stuck = true
}
