package terminal

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/audit"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
)

// LiveProgress is Progress without a log line for each phase, of which an audit has dozens.
func (w *Watch) LiveProgress(h *history.History) {
	if w.terminal.live() {
		w.Progress(h)
	}
}

// Say prints a line of progress. Like Progress, it never waits for the terminal.
func (w *Watch) Say(text string) {
	select {
	case w.news <- w.terminal.style.faint.Render(display.Line(text)):
	default:
	}
}

// Audit prints a table for each dependency, and the findings.
func (t *Terminal) Audit(r audit.Report) {
	lines := []string{"", t.style.bold.Render("Audit: "+display.Line(r.Name)) + t.style.faint.Render(fmt.Sprintf("  %v, seed %d", r.Duration, r.Seed))}
	for _, d := range r.Dependencies {
		name := t.style.accent.Bold(true).Render(display.Line(d.Name))
		if len(d.Uses) == 0 {
			lines = append(lines, "", name+"  "+r.Unused())
		}
		for _, u := range d.Uses {
			lines = append(append(lines, "", name+", called by "+display.Line(u.Traffic)), t.facts(d.Facts(u))...)
		}
	}
	if len(r.Pairs) > 0 {
		lines = append(lines, "", t.style.bold.Render("Two down at once"))
	}
	for _, p := range r.Pairs {
		lines = append(lines, t.wrap(display.Line(p.String()), 2))
	}
	lines = append(lines, t.findings(r)...)
	lines = append(lines, t.breakingPoints(r)...)
	for _, note := range r.Notes {
		lines = append(lines, "", t.wrap(display.Line("Note: "+note), 0))
	}
	for _, leftover := range r.Leftovers {
		lines = append(lines, "", t.style.fail.Render(t.wrap(display.Clean("Not undone: "+leftover), 0)))
	}
	if shortfall := r.Shortfall(); shortfall != "" {
		lines = append(lines, "", t.style.unsure.Render("INCOMPLETE"), t.wrap(display.Clean(shortfall), 2))
	}
	t.print(append(lines, "")...)
}

func (t *Terminal) facts(facts []audit.Fact) []string {
	width := 0
	for _, f := range facts {
		width = max(width, ansi.StringWidth(f.Label))
	}
	var lines []string
	for _, f := range facts {
		lines = append(lines, "  "+t.style.faint.Render(pad(f.Label, width))+"  "+t.hanging(f.Text, width+4))
	}
	return lines
}

// hanging wraps text that begins in the column of indent.
func (t *Terminal) hanging(text string, indent int) string {
	return strings.TrimLeft(t.wrap(display.Line(text), indent), " ")
}

func (t *Terminal) findings(r audit.Report) []string {
	if len(r.Findings) == 0 {
		if r.Shortfall() != "" {
			return nil
		}
		return []string{"", t.style.pass.Render("No weakness was seen.")}
	}
	const indent = 10
	tones := map[audit.Severity]assert.Verdict{audit.High: assert.Fail, audit.Medium: assert.Inconclusive}
	lines := []string{"", t.style.bold.Render("Findings")}
	for _, f := range r.Findings {
		severity := t.style.of(tones[f.Severity]).Bold(true).Render(pad(strings.ToUpper(string(f.Severity)), indent-2))
		lines = append(lines, "  "+severity+t.hanging(f.Subject()+": "+f.Title, indent),
			t.wrap(display.Line(f.Evidence), indent), t.wrap("Fix: "+display.Line(f.Fix), indent))
	}
	return lines
}

// breakingPoints are never wrapped or indented, so that they can be pasted into a file.
func (t *Terminal) breakingPoints(r audit.Report) []string {
	var lines []string
	for _, d := range r.Dependencies {
		for _, u := range d.Uses {
			for _, point := range u.BreakingPoints {
				if point.Scenario != "" {
					lines = append(lines, "", strings.TrimSuffix(display.Clean(point.Scenario), "\n"))
				}
			}
		}
	}
	return lines
}
