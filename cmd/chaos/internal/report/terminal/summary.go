package terminal

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/cmd/chaos/internal/report"
)

// summaryRows lets the summary, its frame and the list of reports fit 24 rows.
const summaryRows = 14

// Summary prints one screen about several runs: a line per scenario, the worst first.
func (t *Terminal) Summary(r report.Report) {
	groups := r.Groups()
	shown := groups[:min(len(groups), summaryRows)]
	markWidth, nameWidth := 0, 0
	for _, g := range shown {
		markWidth = max(markWidth, ansi.StringWidth(t.mark(g.Verdict())))
		nameWidth = max(nameWidth, ansi.StringWidth(t.groupName(g)))
	}

	lines := []string{"", t.style.bold.Render("Summary")}
	for _, g := range shown {
		line := fmt.Sprintf("  %s %s %6s  %s", pad(t.mark(g.Verdict()), markWidth), pad(t.groupName(g), nameWidth),
			display.Duration(g.Duration), t.style.of(g.Verdict()).Render(groupDetail(g)))
		if t.live() {
			columns, _ := t.size()
			line = ansi.Truncate(line, columns-1, "…")
		}
		lines = append(lines, line)
	}
	if rest := groups[len(shown):]; len(rest) > 0 {
		more := fmt.Sprintf("  and %d more", len(rest))
		if rest[0].Verdict() == assert.Pass {
			more += " that passed"
		}
		lines = append(lines, t.style.faint.Render(more))
	}
	total := fmt.Sprintf("%s  %s: %s", t.word(r.Verdict), display.Count(len(r.Scenarios), "run"), r.Tally())
	if r.Interrupted {
		total += "; interrupted"
	}
	t.print(append(lines, "", total)...)
}

func (t *Terminal) groupName(g report.Group) string {
	if !t.live() {
		return display.Line(g.Name)
	}
	columns, _ := t.size()
	return ansi.Truncate(display.Line(g.Name), columns/2, "…")
}

func groupDetail(g report.Group) string {
	var detail string
	if runs := g.Passed + g.Failed + g.Inconclusive; runs > 1 {
		detail = fmt.Sprintf("%d/%d passed  ", g.Passed, runs)
	}
	if g.Flaky() {
		detail = "flaky, " + detail
	}
	switch {
	case g.Problem == nil:
	case g.Problem.Line == 0:
		firstLine, _, _ := strings.Cut(g.Problem.Message, "\n")
		detail += display.Shorten(firstLine, 80)
	default:
		detail += report.FullLabel(*g.Problem)
	}
	return display.Line(detail)
}
