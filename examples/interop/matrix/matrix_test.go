package matrix

import (
	"slices"
	"testing"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/examples/internal/e2e"
	"github.com/chaos/chaos/scenarios"
)

func TestMain(m *testing.M) { e2e.Main(m) }

func TestMatrix(t *testing.T) {
	cells, err := Cells()
	if err != nil {
		t.Fatal(err)
	}
	// Node, Python and Java need most of a core while they warm up, so their cells do not run beside the others.
	for group, heavy := range map[string]bool{"heavy": true, "light": false} {
		t.Run(group, func(t *testing.T) {
			for _, cell := range cells {
				if cell.Heavy() == heavy && !cell.RepeatOnly {
					t.Run(cell.Name, func(t *testing.T) { runCell(t, cell) })
				}
			}
		})
	}
}

func runCell(t *testing.T, cell Cell) {
	t.Parallel()
	e2e.Require(t, cell.Programs...)
	if slices.Contains(cell.Programs, "npm") {
		e2e.RequirePackages(t, "examples/node-opossum")
	}
	cell.AwaitTurn()
	e2e.Run(t, cell.Case)
}

func TestEveryCheckPassesAndFailsSomewhere(t *testing.T) {
	cells, err := Cells()
	if err != nil {
		t.Fatal(err)
	}
	wanted := map[string][]e2e.Verdict{}
	for _, cell := range cells {
		for _, check := range checksOf(t, cell) {
			wanted[check.Check] = append(wanted[check.Check], cell.Wanted(check))
		}
	}
	for _, check := range assert.Catalog() {
		for _, verdict := range []e2e.Verdict{e2e.Pass, e2e.Fail} {
			if name := assert.Name(check); !slices.Contains(wanted[name], verdict) {
				t.Errorf("no target makes %s %s", name, verdict)
			}
		}
	}
}

func checksOf(t *testing.T, cell Cell) (checks []e2e.Check) {
	t.Helper()
	file, err := scenarios.Load(cell.File, scenarios.Options{Vars: cell.Vars})
	if err != nil {
		t.Fatal(err)
	}
	scenario, err := file.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, expectation := range scenario.Expectations() {
		checks = append(checks, e2e.Check{Phase: expectation.Phase, Check: assert.Name(expectation.Check)})
	}
	return checks
}
