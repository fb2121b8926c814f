package main

import (
	"strings"
	"testing"

	"github.com/chaos/chaos/examples/internal/e2e"
)

func TestTableCountsEachKindOfVerdict(t *testing.T) {
	counts := &tally{load: "idle", counts: map[string]outcomes{}}
	broken := e2e.Case{Want: map[string]e2e.Verdict{"retries": e2e.Fail, "cancels": e2e.Inconclusive, "log": e2e.Any, "absent": e2e.Fail}}
	counts.add(broken, e2e.Report{Verdict: e2e.Fail, Checks: []e2e.Check{
		{Check: "retries", Verdict: e2e.Fail},
		{Check: "retries", Verdict: e2e.Inconclusive},
		{Check: "retries", Verdict: e2e.Pass},
		{Check: "cancels", Verdict: e2e.Fail},
		{Check: "responses", Verdict: e2e.Fail},
		{Check: "log", Verdict: e2e.Fail},
	}})

	var table strings.Builder
	printTable(&table, []*tally{counts})
	want := strings.ReplaceAll(`| Check | idle: right | inconclusive | wrong pass | wrong fail |
|---|--:|--:|--:|--:|
| 'absent' | 0 | 0 | 1 | 0 |
| 'cancels' | 0 | 0 | 0 | 1 |
| 'responses' | 0 | 0 | 0 | 1 |
| 'retries' | 1 | 1 | 1 | 0 |
| **All** | 1 | 1 | 2 | 2 |
`, "'", "`")
	if table.String() != want || !counts.anyWrong() {
		t.Errorf("got\n%swant\n%s", &table, want)
	}
}
