package audit

import (
	"time"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
)

// servesStale reports whether a cache hid the outage.
func servesStale(s *subject) bool {
	r, tried := s.Reaction(s.outage())
	return s.expiring() && tried && !r.Fatal() && !r.Changed
}

// tryLongOutage finds how long a cache goes on hiding one.
func tryLongOutage(s *subject) {
	limit := min(max(s.Wait/6, 3*s.Healthy.CallGap.D()), s.Wait)
	step := history.Step{Purpose: history.StepReaction, Fault: string(audit.LongOutage), Injected: s.faults(s.outage())}
	s.step(step, audit.LongOutage.Title(), limit)
	for began := time.Now(); s.alive() && time.Since(began) < limit; {
		s.send(s.interval)
		if o := s.observe(); o.Served < o.Requests {
			break
		}
	}
	s.recover()
}
