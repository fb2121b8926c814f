package gates

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/scenarios"
)

// file is a sort of gate. Its name ends the file's, and its situation the scenario's.
type file struct{ name, situation string }

var (
	hangs        = file{"hangs", "hangs"}
	fails        = file{"fails", "fails"}
	retries      = file{"retries", "answers with errors"}
	crowded      = file{"crowded", "is slow and crowded"}
	losesReplies = file{"loses-replies", "loses replies"}
	failsOver    = file{"fails-over", "loses a replica"}
)

// kind is a part of a gate: the phases that repeat one experiment.
type kind struct {
	file file
	name string
	// fault is empty for the dependency's plainest failure.
	fault audit.Fault
	// phases gives none if the audit saw nothing to hold the target to.
	phases func(subject, audit.Reaction) []phase
}

// kinds are in the order of their phases. One that can leave the target stuck is the last of its file.
var kinds = []kind{
	{hangs, "hangs", audit.Hang, subject.stalls},
	{hangs, "slow", audit.Slow, subject.plain},
	{hangs, "slow query", audit.SlowQuery, subject.stalls},
	{hangs, "stalled body", audit.StalledBody, subject.stalls},
	{hangs, "trickling body", audit.TrickledBody, subject.stalls},
	{hangs, "unanswered connects", audit.Blackhole, subject.unreachable},
	{hangs, "DNS timeouts", audit.DNSTimeout, subject.unreachable},
	{hangs, "dead connections", audit.SilentDrop, subject.settles},
	{fails, "fails", "", subject.fails},
	{fails, "long outage", audit.LongOutage, subject.staysDown},
	{fails, "resets", audit.Reset, subject.resets},
	{fails, "refusals", audit.Refused, subject.refuses},
	{fails, "cut body", audit.CutBody, subject.cutsBody},
	{fails, "read-only", audit.ReadOnly, subject.plain},
	{fails, "new address", audit.DNSMoved, subject.settles},
	{retries, "retries", "", subject.retries},
	{retries, "brief refusal", audit.BriefRefusal, subject.ridesOut},
	{retries, "429s", audit.Throttled, subject.throttles},
	{retries, "404s", audit.NotFound, subject.notFound},
	{retries, "conflict", audit.Conflict, subject.plain},
	{retries, "slow errors", audit.SlowError, subject.slowErrors},
	{retries, "long Retry-After", audit.LongWait, subject.plain},
	{crowded, "crowded", audit.Hang, subject.crowded},
	{losesReplies, "lost replies", audit.LostReply, subject.losesReplies},
}

// replicaDown is the kind of the part in which one replica refuses connections.
const replicaDown = "replica down"

// unsafeInName includes a leading _ or dot, for which a run of the folder would skip the file.
var unsafeInName = regexp.MustCompile(`^[_.]+|[^\pL\pN_.-]+`)

func fileName(parts ...string) string {
	return unsafeInName.ReplaceAllString(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "-"), "") + ".yaml"
}

// MayWrite reports whether a gate for the proxy and one of the traffic names could have this file name.
func MayWrite(name, proxy string, traffic []string) bool {
	for _, t := range append([]string{""}, traffic...) {
		if slices.ContainsFunc([]file{hangs, fails, retries, crowded, losesReplies, failsOver}, func(f file) bool { return name == fileName(proxy, t, f.name) }) {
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
			sub := s.subject(d, u)
			gates = append(gates, sub.join(sub.gates(gaps))...)
		}
	}
	return gates
}

// join makes one scenario of the parts for each file. They share its baseline.
func (s subject) join(parts []Scenario) (joined []Scenario) {
	for n, part := range parts {
		if !part.hasChecks() {
			continue
		}
		i := slices.IndexFunc(joined, func(gate Scenario) bool { return gate.FileName == part.FileName })
		if i < 0 {
			i, joined = len(joined), append(joined, part)
			joined[i].phases = []phase{part.phases[0]}
		}
		phases := part.phases[1:]
		if first := phases[0]; len(joined[i].phases) > 1 && first.rate > 0 && first.rate < s.rate && len(first.checks) > 0 {
			phases = append([]phase{slowingDown(first.rate)}, phases...)
		}
		for _, p := range phases {
			p.part = n + 1
			if slices.ContainsFunc(joined[i].phases, func(other phase) bool { return other.name == p.name }) {
				p.name += " (" + part.phases[part.lastFaulted()].name + ")"
			}
			joined[i].phases = append(joined[i].phases, p)
		}
	}
	return joined
}

// slowingDown lets the quick requests of a recovery end, so that none of them meets the next fault beside its own.
// It ends halfway between two requests, and not just as one is sent.
func slowingDown(rate scenarios.Rate) phase {
	intervals := math.Ceil(float64(rate)/4) - 0.5
	return phase{name: "slowing down", rate: rate, length: timeFor(intervals, rate).Round(time.Millisecond)}
}

// gates has one for each experiment that was made, with the findings as gaps.
func (s subject) gates(findings []audit.Finding) (gates []Scenario) {
	for _, k := range kinds {
		r, tried := s.reactionFor(k)
		if !tried {
			continue
		}
		if phases := k.phases(s, r); len(phases) > 0 {
			gate := s.gate(k.file, phases)
			s.addGaps(gate, k.name, r, findings)
			gates = append(gates, gate)
		}
	}
	for _, f := range s.Failovers {
		gate := s.gate(failsOver, s.failsOver(f))
		if f.Reaction.Fault == audit.Refused && !f.Settled {
			s.addGaps(gate, replicaDown, f.Reaction, findings)
		}
		gates = append(gates, gate)
	}
	return gates
}

func (s subject) reactionFor(k kind) (audit.Reaction, bool) {
	switch {
	case k.fault != "":
		return s.Reaction(k.fault)
	case k.file == fails && s.Breaker.Opened():
		return s.Reaction(s.Breaker.Fault)
	}
	r := s.Outage()
	return r, r.Fault != "" && r.Fault != audit.Hang && r.Fault != audit.Refused
}

func (s subject) gate(f file, phases []phase) Scenario {
	var traffic string
	if len(s.dependency.Uses) > 1 {
		traffic = s.Traffic
	}
	return Scenario{
		FileName: fileName(s.dependency.Name, traffic, f.name),
		name:     strings.TrimSpace(fmt.Sprintf("%s when %s %s", s.Traffic, s.dependency.Name, f.situation)),
		comment:  "Written by chaos audit. Each limit is what it measured, with a margin.",
		phases:   append([]phase{s.healthy()}, phases...),
	}
}

// Length is the most that the phases of the gates take together.
func Length(gates []Scenario) (total time.Duration) {
	for _, gate := range gates {
		for _, p := range gate.phases {
			total += p.length
		}
	}
	return total
}

// hasChecks reports whether it looks at more than the baseline.
func (sc Scenario) hasChecks() bool {
	return slices.ContainsFunc(sc.phases[1:], func(p phase) bool { return len(p.checks) > 0 })
}

// canPass is false if every check is commented out, as where there is no traffic and only a gap.
func (sc Scenario) canPass() bool {
	return slices.ContainsFunc(sc.phases, func(p phase) bool {
		return slices.ContainsFunc(p.checks, func(c *check) bool { return !c.gap })
	})
}

// lastFaulted is the index of the last phase with faults.
func (sc Scenario) lastFaulted() (last int) {
	for i, p := range sc.phases {
		if len(p.faults) > 0 {
			last = i
		}
	}
	return last
}
