package audit

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
)

func hasReplicas(s *subject) bool { return len(s.members()) > 1 && !s.Healthy.Background }

// mayHaveReplicas is also true if some dependency gets no call, since it may be a standby.
func mayHaveReplicas(s *subject) bool {
	unused := slices.ContainsFunc(s.report.Dependencies, func(d audit.Dependency) bool {
		return len(d.Uses) == 0 && d.PartOf == "" && d.Protocol == s.dependency.Protocol
	})
	return !s.Healthy.Background && (hasReplicas(s) || unused)
}

// tryFailover takes each replica down in turn. That also shows which standby takes over.
func tryFailover(s *subject) {
	down := audit.Refused
	if !s.can(down) {
		down = audit.Reset
	}
	// A balancer may need several health checks to notice.
	limit := 3*time.Second + s.nextCall()
	if s.Healthy.Polled {
		limit = max(limit, s.Wait/3)
	}
	for _, replica := range append([]string{s.dependency.Name}, s.Replicas...) {
		s.disturbReplica(replica, down, limit)
		if !s.recover() {
			return
		}
	}
}

// tryTroubledReplica leaves a replica up, but has it fail or hang.
func tryTroubledReplica(s *subject) {
	kinds := []audit.Fault{s.outage()}
	if s.timeout() > 0 {
		kinds = append(kinds, audit.Hang)
	}
	for _, kind := range kinds {
		s.disturbReplica(s.dependency.Name, kind, enough)
		if !s.recover() {
			return
		}
	}
}

func (s *subject) disturbReplica(replica string, kind audit.Fault, limit time.Duration) {
	const servedByOthers = 12 // A few more than it takes to show a change.
	if s.Healthy.Polled && kind == audit.Refused {
		s.awaitHealthCheck(replica)
	}
	faults := s.faultsOn([]string{replica}, s.effect(kind), s.selectors(kind))
	s.step(history.Step{Purpose: history.StepFailover, Fault: string(kind), Other: replica, Injected: faults}, kind.Title()+" from "+replica, limit)
	for began := time.Now(); s.alive() && time.Since(began) < limit && s.observe().Healthy < servedByOthers; {
		if time.Since(began) < enough {
			s.send(s.pace)
		} else {
			s.send(s.interval)
		}
	}
}

// awaitHealthCheck returns just after a replica has answered one. A fault that begins then goes unnoticed for longest,
// so the audit sees the worst that users can get.
func (s *subject) awaitHealthCheck(replica string) {
	known := 0
	s.inspect(func(h *history.History) { known = len(h.Calls) })
	s.step(history.Step{Purpose: history.StepPrepare}, "the next health check", 0)
	s.await(s.Wait/9, func(audit.Observation) (answered bool) {
		s.inspect(func(h *history.History) {
			answered = slices.ContainsFunc(h.Calls[known:], func(c history.Call) bool { return c.Proxy == replica && c.Outcome != history.CallOpen })
		})
		return answered
	})
}
