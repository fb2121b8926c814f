package gates

import (
	"fmt"
	"slices"

	"github.com/chaos/chaos/assert"
)

// mostRuns lets two runs outvote one that a busy machine spoilt.
const mostRuns = 3

// tally is how one check has fared.
type tally struct {
	*check
	phase phase
	// score counts the runs in which it came out as it should, less those in which it came out the other way.
	score   int
	message string
	// decided means that some run passed or failed it.
	decided bool
}

// Verify runs a gate, and returns it without the gaps that the target did not fail. A check that it failed becomes
// a gap, so that runs tell of it, and one that never decided is left out. It lists both, and reports whether anything is left.
// run is given the gate with its gaps switched on.
func Verify(gate Scenario, run func(Scenario) (assert.Report, error)) (verified Scenario, leftOut []string, ok bool) {
	gate, stricter := gate.withLooserChecks()
	var tallies []tally
	trial := gate.mapChecks(func(p phase, c *check) *check {
		tallies = append(tallies, tally{check: c, phase: p})
		return &check{text: c.text}
	})
	for runsLeft := mostRuns; slices.ContainsFunc(tallies, func(t tally) bool { return t.score <= 0 && t.score+runsLeft > 0 }); runsLeft-- {
		report, err := run(trial)
		if err != nil {
			return gate, []string{err.Error()}, false
		}
		for i := range tallies {
			tallies[i].add(report.Results[i], gate.problemFor(tallies[i].phase, report.Results[len(tallies):]))
		}
	}
	tallyOf := func(c *check) tally {
		return tallies[slices.IndexFunc(tallies, func(t tally) bool { return t.check == c })]
	}
	keptParts := map[int]bool{0: true}
	verified = gate.mapChecks(func(p phase, c *check) *check {
		t := tallyOf(c)
		if strict := stricter[c]; strict != nil && (t.score <= 0 || tallyOf(strict).score > 0) {
			return nil
		}
		if t.score > 0 {
			keptParts[p.part] = true
			return c
		}
		if c.gap || c.guess {
			return nil
		}
		leftOut = append(leftOut, fmt.Sprintf("%s, in the phase %q: %s", c.text, p.name, t.message))
		if !t.decided {
			return nil
		}
		return &check{text: c.text, gap: true, comment: "This check did not pass when the file was written. " + t.message}
	})
	verified.phases = slices.DeleteFunc(verified.phases, func(p phase) bool { return !keptParts[p.part] })
	return verified, leftOut, len(keptParts) > 1 && verified.canPass()
}

// withLooserChecks puts each looser check after its own, and tells whose it is.
func (sc Scenario) withLooserChecks() (Scenario, map[*check]*check) {
	stricter := map[*check]*check{}
	sc.phases = slices.Clone(sc.phases)
	for i, p := range sc.phases {
		sc.phases[i].checks = nil
		for _, c := range p.checks {
			sc.phases[i].checks = append(sc.phases[i].checks, c)
			if c.looser != nil && !c.gap {
				sc.phases[i].checks, stricter[c.looser] = append(sc.phases[i].checks, c.looser), c
			}
		}
	}
	return sc, stricter
}

func (t *tally) add(result assert.Result, problem string) {
	switch {
	case problem != "":
		t.message = problem
	case result.Verdict == assert.Inconclusive:
		t.message = result.Message
	case (result.Verdict == assert.Fail) == t.gap:
		t.score, t.decided = t.score+1, true
	default:
		t.score, t.decided, t.message = t.score-1, true, result.Message
	}
}

// problemFor is the message of a finding about the run itself, such as a fault that hit nothing, which would keep a gate
// with this phase from passing. One that is about another part of the gate goes with that part.
func (sc Scenario) problemFor(p phase, findings []assert.Result) string {
	for _, finding := range findings {
		elsewhere := slices.ContainsFunc(sc.phases, func(other phase) bool {
			return other.name == finding.Phase && other.part != p.part && other.part != 0
		})
		if finding.Verdict != assert.Pass && !elsewhere {
			return finding.Message
		}
	}
	return ""
}

// mapChecks copies a scenario, with each check replaced. Those replaced by nil are left out.
func (sc Scenario) mapChecks(replace func(phase, *check) *check) Scenario {
	sc.phases = slices.Clone(sc.phases)
	for i, p := range sc.phases {
		sc.phases[i].checks = nil
		for _, c := range p.checks {
			if replaced := replace(p, c); replaced != nil {
				sc.phases[i].checks = append(sc.phases[i].checks, replaced)
			}
		}
	}
	return sc
}
