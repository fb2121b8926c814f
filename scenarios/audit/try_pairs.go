package audit

import (
	"slices"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
)

// pairsUp leaves out a dependency that the traffic cannot do without, since the outcome is known already.
func pairsUp(s *subject) bool { return s.Pairs && s.survivesAlone() }

// survivesAlone reports whether requests were served without the dependency's first proxy.
func (s *subject) survivesAlone() bool {
	if len(s.Standbys) > 0 {
		return len(s.Failovers) > 0 && s.Failovers[0].Settled
	}
	outage, tried := s.Reaction(s.outage())
	return tried && !outage.Fatal() && !s.Healthy.Background
}

// ownOutage spares the standbys, which are what a pair may lean on.
func (s *subject) ownOutage() []string {
	return s.faultsOn(append([]string{s.dependency.Name}, s.Replicas...), s.effect(s.outage()), s.selectors(s.outage()))
}

// tryPairs takes the dependency down together with each later one that the traffic survives, and each that it turns to.
func tryPairs(s *subject) {
	var used []string
	for i, other := range s.subjects {
		if other.Traffic != s.Traffic {
			continue
		}
		used = append(used, other.dependency.Name)
		if i > slices.Index(s.subjects, s) && other.survivesAlone() {
			s.tryWith(other.dependency.Name, other.ownOutage())
			other.last = other.outage()
			other.recover()
		}
	}
	outage, _ := s.Reaction(s.outage())
	for _, d := range s.log.Dependencies {
		if !slices.Contains(used, d.Proxy) && (slices.Contains(outage.TurnsTo, d.Proxy) || slices.Contains(s.Standbys, d.Proxy)) {
			s.tryWith(d.Proxy, []string{faultText(d.Proxy, effects[audit.Reset][anyProtocol])})
		}
	}
}

func (s *subject) tryWith(other string, faults []string) {
	const callers = 3
	step := history.Step{Purpose: history.StepPair, Fault: string(s.outage()), Other: other, Injected: append(s.ownOutage(), faults...)}
	s.step(step, "an outage together with "+other, enough)
	s.provoke(callers, s.longest())
	s.recover()
}
