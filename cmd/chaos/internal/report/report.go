// Package report holds the results of runs, and writes them as JSON, JUnit, Markdown and GitHub annotations.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
)

// Version is the format version of the JSON report. Fields may be added without changing it.
const Version = 1

// Report is the result of one command.
type Report struct {
	Version     int            `json:"version"`
	Verdict     assert.Verdict `json:"verdict"`
	Interrupted bool           `json:"interrupted,omitempty"`
	Scenarios   []Scenario     `json:"scenarios"`
}

// New gathers scenarios under the worst of their verdicts. Without any, nothing was proved.
func New(scenarios ...Scenario) Report {
	r := Report{Version: Version, Scenarios: scenarios}
	r.Verdict = r.Tally().Verdict()
	r.Interrupted = slices.ContainsFunc(scenarios, func(s Scenario) bool { return s.Ending == history.Interrupted })
	return r
}

// Tally counts the verdicts of its scenarios.
func (r Report) Tally() Tally {
	return tallyOf(r.Scenarios, func(s Scenario) assert.Verdict { return s.Verdict })
}

// Tally counts verdicts.
type Tally struct{ Passed, Failed, Inconclusive int }

func tallyOf[T any](judged []T, verdict func(T) assert.Verdict) Tally {
	var tally Tally
	for _, item := range judged {
		tally.add(verdict(item))
	}
	return tally
}

func (t *Tally) add(v assert.Verdict) {
	switch v {
	case assert.Pass:
		t.Passed++
	case assert.Fail:
		t.Failed++
	default:
		t.Inconclusive++
	}
}

// Verdict is the worst one counted.
func (t Tally) Verdict() assert.Verdict {
	switch {
	case t.Failed > 0:
		return assert.Fail
	case t.Inconclusive > 0 || t.Passed == 0:
		return assert.Inconclusive
	}
	return assert.Pass
}

// String reads like "1 failed, 4 passed".
func (t Tally) String() string {
	var parts []string
	for _, part := range []struct {
		count int
		word  string
	}{{t.Failed, "failed"}, {t.Inconclusive, "inconclusive"}, {t.Passed, "passed"}} {
		if part.count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", part.count, part.word))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing judged")
}

// Group is the runs of one scenario.
type Group struct {
	Name, File string
	Tally
	Duration time.Duration
	// Problem is the gravest check that did not pass, or nil.
	Problem *assert.Result
}

// Flaky reports whether the scenario both passed and failed.
func (g Group) Flaky() bool { return g.Passed > 0 && g.Failed > 0 }

// Groups gathers repeated runs, the worst scenario first.
func (r Report) Groups() []Group {
	var groups []Group
	for _, s := range r.Scenarios {
		i := slices.IndexFunc(groups, func(g Group) bool { return g.Name == s.Name && g.File == s.File })
		if i < 0 {
			i, groups = len(groups), append(groups, Group{Name: s.Name, File: s.File})
		}
		g := &groups[i]
		g.add(s.Verdict)
		g.Duration += display.FromMillis(s.DurationMS)
		if problems := s.Problems(); len(problems) > 0 && (g.Problem == nil || Graver(problems[0].Verdict, g.Problem.Verdict) < 0) {
			g.Problem = &problems[0]
		}
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return Graver(a.Verdict(), b.Verdict()) })
	return groups
}

// Graver orders verdicts: failures first, passes last.
func Graver(a, b assert.Verdict) int {
	order := []assert.Verdict{assert.Fail, assert.Inconclusive, assert.Pass}
	return slices.Index(order, a) - slices.Index(order, b)
}
