package audit

import (
	"time"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
)

func losesReplies(s *subject) bool { return !s.dependency.TCP && s.can(audit.LostReply) }

// tryLostReply also waits a little for a repeat in the background, if the user was told that all is well.
func tryLostReply(s *subject) {
	if s.Healthy.Background || !s.Healthy.Writes {
		s.try(audit.LostReply, s.fewCallers())
		return
	}
	s.inject(history.StepReaction, audit.LostReply, enough)
	s.provoke(1, s.longest())
	if s.observe().Served > 0 {
		s.watchForRepeat(enough)
	}
	s.recover()
}

// tryConflict fails one write, as a busy database does now and then, and expects it to be tried again.
func tryConflict(s *subject) { s.try(audit.Conflict, 1, "first: 1") }

// tryReadOnly takes two requests, to see whether the second goes to the same server as the first.
func tryReadOnly(s *subject) { s.try(audit.ReadOnly, 2) }

// provokeWork has one piece of background work meet the fault, and keeps that up for its first few attempts.
func (s *subject) provokeWork() {
	const attempts, mostRequests = 3, 5
	for sent := 0; s.alive() && sent < mostRequests; sent++ {
		s.send(s.pace)
		if s.await(s.nextCall(), func(o audit.Observation) bool { return o.Struck > 0 }) {
			break
		}
	}
	if s.last != audit.Hang && s.last != audit.LostReply {
		s.await(enough, func(o audit.Observation) bool { return o.Struck >= attempts })
	}
	s.await(afterglow, func(o audit.Observation) bool { return o.Failed >= o.Struck })
}

// repeatTime is how long failed background work is waited for.
func (s *subject) repeatTime() time.Duration {
	if r := s.Outage().Repeat; r != nil && !r.Seen {
		return max(enough, s.nextCall()) // It has been seen to keep no queue, so only a prompt retry is left to find.
	}
	return max(s.Wait/9, s.nextCall())
}

// watchForRepeat lifts the faults and sends nothing, so that a call can only be for the work that failed.
func (s *subject) watchForRepeat(limit time.Duration) {
	s.step(history.Step{Purpose: history.StepWatch, Fault: string(s.last)}, "waiting for a repeat", limit)
	s.await(limit, func(o audit.Observation) bool { return o.Repeated })
}
