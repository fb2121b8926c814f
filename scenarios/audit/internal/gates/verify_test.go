package gates

import (
	"slices"
	"testing"

	"github.com/chaos/chaos/assert"
)

// verdicts is a run in which each check comes out as the next letter of its text says: pass, fail or inconclusive.
func verdicts(findings ...assert.Result) func(Scenario) (assert.Report, error) {
	run := -1
	return func(trial Scenario) (report assert.Report, _ error) {
		run++
		trial.mapChecks(func(_ phase, c *check) *check {
			verdict := map[byte]assert.Verdict{'p': assert.Pass, 'f': assert.Fail, 'i': assert.Inconclusive}[c.text[run]]
			report.Results = append(report.Results, assert.Result{Verdict: verdict})
			return c
		})
		report.Results = append(report.Results, findings...)
		return report, nil
	}
}

func kept(gate Scenario) (texts []string) {
	gate.mapChecks(func(_ phase, c *check) *check {
		if c.gap {
			texts = append(texts, "# "+c.text)
		} else {
			texts = append(texts, c.text)
		}
		return c
	})
	return texts
}

func TestOnlyWhatPassesIsKept(t *testing.T) {
	gate := Scenario{phases: []phase{{name: "healthy"}, {name: "outage", part: 1, checks: []*check{
		{text: "ppp"}, {text: "fpp"}, {text: "iip"}, {text: "fpf"}, {text: "iii"},
		{text: "fff", gap: true}, {text: "ppi", gap: true}, {text: "iii", gap: true},
		{text: "fff", guess: true},
	}}}}
	verified, leftOut, ok := Verify(gate, verdicts())
	if want := []string{"ppp", "fpp", "iip", "# fpf", "# fff"}; !ok || !slices.Equal(kept(verified), want) || len(leftOut) != 2 {
		t.Errorf("kept %v, want %v; left out %q", kept(verified), want, leftOut)
	}
}

func TestAFindingAboutTheRunTakesItsPartOut(t *testing.T) {
	gate := Scenario{phases: []phase{
		{name: "healthy"}, {name: "outage", part: 1, checks: []*check{{text: "ppp"}}},
		{name: "resets", part: 2}, {name: "recovery", part: 2, checks: []*check{{text: "ppp"}}},
	}}
	verified, _, ok := Verify(gate, verdicts(assert.Result{Phase: "resets", Verdict: assert.Inconclusive, Message: "The fault hit nothing."}))
	if !ok || len(verified.phases) != 2 {
		t.Errorf("kept %+v", verified.phases)
	}
	if _, _, ok := Verify(gate, verdicts(assert.Result{Phase: "healthy", Verdict: assert.Inconclusive, Message: "The baseline is broken."})); ok {
		t.Error("a gate with a broken baseline is kept")
	}
}

func TestALooserCheckStandsInForOneThatDoesNotPass(t *testing.T) {
	gate := Scenario{phases: []phase{{name: "healthy"}, {name: "outage", part: 1, checks: []*check{
		{text: "ppp", looser: &check{text: "ppp unneeded"}},
		{text: "fpf", looser: &check{text: "ppp looser"}},
		{text: "fff", looser: &check{text: "fff looser"}},
	}}}}
	verified, leftOut, _ := Verify(gate, verdicts())
	if want := []string{"ppp", "# fpf", "ppp looser", "# fff"}; !slices.Equal(kept(verified), want) || len(leftOut) != 2 {
		t.Errorf("kept %v, want %v; left out %q", kept(verified), want, leftOut)
	}
}
