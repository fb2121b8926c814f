package terminal

import (
	"fmt"
	"slices"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/cmd/chaos/internal/report"
)

// SideBySide prints two runs of one scenario in columns, phase by phase after the first.
func (t *Terminal) SideBySide(titles [2]string, runs [2]report.Scenario) {
	lines := []string{""}
	row := func(label string, cell func(run int) string) {
		lines = append(lines, pad(label, 38)+pad(cell(0), 18)+cell(1))
	}
	row("", func(run int) string { return t.style.bold.Render(titles[run]) })
	for i := 1; i < min(len(runs[0].Phases), len(runs[1].Phases)); i++ {
		name := runs[0].Phases[i].Name
		lines = append(lines, "  "+t.style.bold.Render(display.Line(name)))
		for _, figure := range phaseFigures {
			row("    "+figure.label, func(run int) string { return figure.of(runs[run].Phases[i]) })
		}
		for _, check := range runs[0].Checks {
			if check.Phase == name && check.Line > 0 {
				row("    "+display.Line(report.Label(check)), func(run int) string { return t.word(verdictOf(runs[run], check)) })
			}
		}
	}
	row("  "+t.style.bold.Render("verdict"), func(run int) string { return t.word(runs[run].Verdict) })
	t.print(lines...)
}

// Paragraph prints prose after a blank line, wrapped to the terminal.
func (t *Terminal) Paragraph(text string) { t.print("", t.wrap(display.Clean(text), 0)) }

var phaseFigures = []struct {
	label string
	of    func(report.Phase) string
}{
	{"failed requests", func(p report.Phase) string { return fmt.Sprintf("%d of %d", p.Errors, p.Requests) }},
	{"median latency", func(p report.Phase) string { return display.Duration(display.FromMillis(p.P50MS)) }},
	{"calls to dependencies", func(p report.Phase) string {
		total := 0
		for _, calls := range p.Calls {
			total += calls
		}
		return fmt.Sprint(total)
	}},
}

// verdictOf finds how a run came out on the check that was written in the same place.
func verdictOf(run report.Scenario, check assert.Result) assert.Verdict {
	i := slices.IndexFunc(run.Checks, func(r assert.Result) bool { return r.Line == check.Line && r.Check == check.Check })
	if i < 0 {
		return assert.Inconclusive
	}
	return run.Checks[i].Verdict
}
