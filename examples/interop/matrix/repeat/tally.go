package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/chaos/chaos/examples/internal/e2e"
)

const (
	right = iota
	inconclusive
	wrongPass
	wrongFail
)

var outcomeNames = [...]string{"right", "inconclusive", "wrong pass", "wrong fail"}

type outcomes [len(outcomeNames)]int

// tally counts the verdicts under one load, by check.
type tally struct {
	load string

	mu     sync.Mutex
	counts map[string]outcomes
	total  outcomes
}

func (t *tally) add(c e2e.Case, report e2e.Report) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, check := range c.Results(report) {
		if want := c.Wanted(check); want != e2e.Any {
			outcome, row := classify(want, check.Verdict), t.counts[check.Check]
			row[outcome]++
			t.total[outcome]++
			t.counts[check.Check] = row
		}
	}
}

// classify takes a pass or a failure without evidence, where Inconclusive was wanted, as wrong.
func classify(want, got e2e.Verdict) int {
	switch got {
	case want:
		return right
	case e2e.Pass:
		return wrongPass
	case e2e.Fail:
		return wrongFail
	}
	return inconclusive
}

func (t *tally) anyWrong() bool { return t.total[wrongPass]+t.total[wrongFail] > 0 }

func printTable(w io.Writer, tallies []*tally) {
	checks := map[string]outcomes{}
	fmt.Fprint(w, "| Check |")
	for _, t := range tallies {
		maps.Copy(checks, t.counts)
		fmt.Fprintf(w, " %s: %s |", t.load, strings.Join(outcomeNames[:], " | "))
	}
	fmt.Fprintf(w, "\n|---|%s\n", strings.Repeat("--:|", len(tallies)*len(outcomeNames)))

	printRow := func(title string, of func(*tally) outcomes) {
		fmt.Fprintf(w, "| %s |", title)
		for _, t := range tallies {
			for _, count := range of(t) {
				fmt.Fprintf(w, " %d |", count)
			}
		}
		fmt.Fprintln(w)
	}
	for _, check := range slices.Sorted(maps.Keys(checks)) {
		printRow("`"+check+"`", func(t *tally) outcomes { return t.counts[check] })
	}
	printRow("**All**", func(t *tally) outcomes { return t.total })
}
