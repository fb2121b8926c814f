// Package matrix tries every check on targets that are correct, or broken in exactly one known way.
package matrix

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/chaos/chaos/examples/internal/e2e"
)

// Cell is one run of the matrix.
type Cell struct {
	Name string
	e2e.Case
	// Programs are those that must be on PATH.
	Programs []string
	// RepeatOnly leaves it out of `go test`, to keep that short.
	RepeatOnly bool
}

// A suite is a scenario and the targets that it is run on.
type suite struct {
	scenario string
	// variable is the scenario's var that a target's change goes into. Empty means the Go target's flags.
	variable string
	programs []string
	// untraced marks a scenario that is only run without forwarded ids: either no check looks at calls, or
	// doing without ids is its point.
	untraced bool
	// testedOn is set for a scenario that runs on each database. It names the one that `go test` runs it on.
	testedOn string
	targets  []target
}

// A target differs by one change from the one that passes the scenario. The checks that it does not list must pass.
type target struct {
	// on is the program to run. The zero value is the Go target.
	on     program
	change string
	fails  string
	// undecided are checks for which the run holds no evidence either way.
	undecided string
	// moot are checks that the change robs of their meaning, such as the probes of a breaker that never opened.
	moot string
	// needsIDs are checks that timing alone need not settle.
	needsIDs string
	// figures are measurements whose right value is known as well.
	figures []e2e.Figure
}

// Cells builds the Go target, and lists every target of every suite with and without forwarded headers.
func Cells() ([]Cell, error) {
	folder := filepath.Join(e2e.Root(), "examples", "interop", "matrix", "scenarios")
	goTarget, err := e2e.Compile("examples/interop/matrix/target")
	if err != nil {
		return nil, err
	}
	// The scenarios split this at spaces, and the checkout's own path may have some.
	goTarget, err = filepath.Rel(folder, goTarget)
	if err != nil {
		return nil, err
	}

	var cells []Cell
	for _, s := range suites {
		for _, t := range s.targets {
			vars := map[string]string{s.variable: t.change}
			if s.variable == "" {
				vars = map[string]string{"flags": t.change, "program": cmp.Or(t.on.command, goTarget)}
			}
			if s.testedOn != "" {
				cells = append(cells, s.onEachDatabase(s.cell(folder, t, vars, false))...)
				continue
			}
			cells = append(cells, s.cell(folder, t, vars, false))
			if !s.untraced {
				cells = append(cells, s.cell(folder, t, vars, true))
			}
		}
	}
	return cells, nil
}

func (s suite) cell(folder string, t target, vars map[string]string, forward bool) Cell {
	cell := Cell{
		Name:     s.scenario + "/" + strings.Join(strings.Fields(strings.ReplaceAll(t.on.name+" "+t.change, " -", " ")), "_"),
		Programs: slices.Concat(s.programs, t.on.needs),
		Case:     e2e.Case{File: filepath.Join(folder, s.scenario+".yaml"), Vars: maps.Clone(vars), Want: t.want(), Figures: t.figures},
	}
	cell.Vars["forward"] = strconv.FormatBool(forward)
	if forward {
		cell.Name += "+ids"
	} else {
		cell.MayBeUndecided = strings.Fields(t.needsIDs)
	}
	return cell
}

func (s suite) onEachDatabase(plain Cell) (cells []Cell) {
	for _, db := range databases {
		cell := plain
		cell.Name, cell.Programs, cell.RepeatOnly = plain.Name+"@"+db.name, db.needs, db.name != s.testedOn
		cell.Vars = maps.Clone(plain.Vars)
		cell.Vars["database"] = db.name
		maps.Copy(cell.Vars, db.vars)
		cells = append(cells, cell)
	}
	return cells
}

func (t target) want() map[string]e2e.Verdict {
	want := map[string]e2e.Verdict{}
	for verdict, checks := range map[e2e.Verdict]string{e2e.Fail: t.fails, e2e.Inconclusive: t.undecided, e2e.Any: t.moot} {
		for check := range strings.FieldsSeq(checks) {
			want[check] = verdict
		}
	}
	return want
}
