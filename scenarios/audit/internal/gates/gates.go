package gates

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chaos/chaos/assert/audit"
)

// kind is a sort of gate. Each is a file of its own, which starts its services afresh, so that a breaker which one has
// opened hides nothing from the next.
type kind struct {
	// name ends the file's name, and situation the scenario's.
	name, situation string
	// fault is empty for the dependency's plainest failure.
	fault audit.Fault
	// phases gives those after the baseline, or none if the audit saw nothing for the gate to hold.
	phases func(subject, audit.Reaction) []phase
}

var kinds = []kind{
	{"hangs", "hangs", audit.Hang, subject.stalls},
	{"fails", "fails", "", subject.fails},
	{"retries", "answers with errors", "", subject.retries},
	{"crowded", "is slow and crowded", audit.Hang, subject.crowded},
	{"loses-replies", "loses replies", audit.LostReply, subject.losesReplies},
	{"resets", "resets connections", audit.Reset, subject.resets},
	{"refuses", "refuses connections", audit.Refused, subject.refuses},
	{"throttles", "answers 429", audit.Throttled, subject.throttles},
	{"not-found", "answers 404", audit.NotFound, subject.notFound},
	{"slow", "is slow", audit.Slow, subject.plain},
	{"stays-down", "stays down", audit.LongOutage, subject.staysDown},
	{"stalls-body", "stalls in the body", audit.StalledBody, subject.stalls},
	{"trickles-body", "trickles its body", audit.TrickledBody, subject.stalls},
	{"cuts-body", "cuts its body short", audit.CutBody, subject.cutsBody},
	{"slow-errors", "sends errors slowly", audit.SlowError, subject.slowErrors},
	{"unreachable", "does not answer connects", audit.Blackhole, subject.unreachable},
	{"goes-silent", "has connections go silent", audit.SilentDrop, subject.settles},
	{"moves", "gets a new address", audit.DNSMoved, subject.settles},
	{"dns-times-out", "cannot be looked up", audit.DNSTimeout, subject.unreachable},
	{"long-retry-after", "asks for an hour's wait", audit.LongWait, subject.plain},
	{"conflicts", "reports a conflict", audit.Conflict, subject.plain},
	{"read-only", "is read-only", audit.ReadOnly, subject.plain},
	{"slow-query", "runs a slow query", audit.SlowQuery, subject.stalls},
}

// replicaKinds end the names of the gates in which one replica is in trouble.
const replicaDown, replicaFails, replicaHangs = "alone-down", "alone-fails", "alone-hangs"

// unsafeInName includes a leading _ or dot, for which a run of the folder would skip the file.
var unsafeInName = regexp.MustCompile(`^[_.]+|[^\pL\pN_.-]+`)

func fileName(parts ...string) string {
	return unsafeInName.ReplaceAllString(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "-"), "") + ".yaml"
}

// MayWrite reports whether a gate for the proxy and one of the traffic names could have this file name.
func MayWrite(name, proxy string, traffic []string) bool {
	endings := []string{replicaDown, replicaFails, replicaHangs}
	for _, k := range kinds {
		endings = append(endings, k.name)
	}
	for _, t := range append([]string{""}, traffic...) {
		if slices.ContainsFunc(endings, func(ending string) bool { return name == fileName(proxy, t, ending) }) {
			return true
		}
	}
	return false
}

// Gates gives the scenarios that hold the target to a report. A finding that is neither low nor accepted is a gap in one.
func (s Source) Gates(r audit.Report) (gates []Scenario) {
	for _, d := range r.Dependencies {
		for _, u := range d.Uses {
			gaps := slices.DeleteFunc(slices.Clone(r.Findings), func(f audit.Finding) bool {
				return f.Dependency != d.Name || f.Traffic != u.Traffic || f.Severity == audit.Low || f.Accepted != ""
			})
			for _, gate := range s.subject(d, u).gates(gaps) {
				if gate.hasChecks() {
					gates = append(gates, gate)
				}
			}
		}
	}
	return gates
}

// gates has one for each experiment that was made, with the findings as gaps.
func (s subject) gates(findings []audit.Finding) (gates []Scenario) {
	for _, k := range kinds {
		r, tried := s.reactionFor(k)
		if !tried {
			continue
		}
		if phases := k.phases(s, r); len(phases) > 0 {
			gate := s.gate(s.dependency.Name, k.name, k.situation, phases)
			s.addGaps(gate, k.name, r, findings)
			gates = append(gates, gate)
		}
	}
	for _, f := range s.Failovers {
		name, situation := replicaFails, "alone fails"
		switch f.Reaction.Fault {
		case audit.Refused:
			name, situation = replicaDown, "alone is down"
		case audit.Hang:
			name, situation = replicaHangs, "alone hangs"
		}
		gate := s.gate(f.Down, name, situation, s.failsOver(f))
		if !f.Settled {
			s.addGaps(gate, name, f.Reaction, findings)
		}
		gates = append(gates, gate)
	}
	return gates
}

func (s subject) reactionFor(k kind) (audit.Reaction, bool) {
	switch {
	case k.fault != "":
		return s.Reaction(k.fault)
	case k.name == "fails" && s.Breaker.Opened():
		return s.Reaction(s.Breaker.Fault)
	}
	r := s.Outage()
	return r, r.Fault != "" && r.Fault != audit.Hang && r.Fault != audit.Refused
}

func (s subject) gate(proxy, kind, situation string, phases []phase) Scenario {
	var traffic string
	if len(s.dependency.Uses) > 1 {
		traffic = s.Traffic
	}
	return Scenario{
		FileName: fileName(proxy, traffic, kind), name: strings.TrimSpace(fmt.Sprintf("%s when %s %s", s.Traffic, proxy, situation)),
		comment: "Written by chaos audit. Each limit is what it measured, with a margin.",
		phases:  append([]phase{s.healthy()}, phases...),
	}
}

// hasChecks reports whether it looks at more than the baseline.
func (sc Scenario) hasChecks() bool {
	return slices.ContainsFunc(sc.phases[1:], func(p phase) bool { return len(p.checks) > 0 })
}
