package audit

import (
	"fmt"
	"time"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
)

// trySlowBody stalls the body and, if the target gives up on that, sends it a byte at a time. A timeout for each read
// never fires then.
func trySlowBody(s *subject) {
	tryStall(audit.StalledBody)(s)
	s.refresh()
	stalled, _ := s.Reaction(audit.StalledBody)
	if stalled.Stall == nil || !stalled.Stall.Seen || stalled.Stall.Detached {
		return
	}
	delay := (stalled.Stall.After.D() * 3 / 5).Round(10 * time.Millisecond)
	faults := s.faultsOn(s.members(), fmt.Sprintf("slice: {size: 1B, delay: %v}", delay), s.selectors(audit.TrickledBody))
	s.step(history.Step{Purpose: history.StepReaction, Fault: string(audit.TrickledBody), Injected: faults}, audit.TrickledBody.Title(), s.overdue())
	s.provoke(1, s.overdue())
	s.recover()
}

func leavesErrorBodies(s *subject) bool {
	return s.Healthy.Pooled && s.countable() && s.awaited() && s.can(audit.ErrorBody)
}

// tryErrorBody looks for a client that neither reads nor closes the body of an error. Its connection is then not used
// again, and a body that comes slowly shows that it was left open.
func tryErrorBody(s *subject) {
	const callers = 2
	s.try(audit.ErrorBody, callers)
	s.refresh()
	if r, tried := s.Reaction(audit.ErrorBody); !tried || r.KeptConnection {
		return
	}
	s.inject(history.StepReaction, audit.SlowError, enough)
	s.provoke(1, enough/2)
	s.await(enough/2, func(o audit.Observation) bool { return o.Failed >= o.Struck || s.inFlight.Load() > 0 })
	s.recover()
}
