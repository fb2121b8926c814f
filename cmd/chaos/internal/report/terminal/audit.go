package terminal

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
)

// AuditWatch shows an audit while it goes on.
type AuditWatch struct {
	*Watch
	// shown are the findings that have been printed, and toldAt is when the progress last was.
	shown  map[[2]string]bool
	toldAt time.Time
}

// WatchAudit is Watch for an audit.
func (t *Terminal) WatchAudit(ctx context.Context, title string) *AuditWatch {
	return &AuditWatch{Watch: t.Watch(ctx, title, nil), shown: map[[2]string]bool{}}
}

// LiveProgress is Progress without a log line for each phase, of which an audit has dozens.
func (w *AuditWatch) LiveProgress(h *history.History) {
	if w.terminal.live() {
		w.Progress(h)
	}
}

// Experiments prints the findings that are new, and now and then how much is left. It never waits for the terminal.
func (w *AuditWatch) Experiments(done, total int, left time.Duration, findings []audit.Finding) {
	const tellEvery = 5 * time.Second
	for _, f := range findings {
		if key := [2]string{f.ID, f.Subject()}; !w.shown[key] && f.Accepted == "" {
			w.shown[key] = true
			w.say(w.terminal.finding(f)[0])
		}
	}
	if done < total && time.Since(w.toldAt) > tellEvery {
		w.toldAt = time.Now()
		w.say(w.terminal.style.faint.Render(fmt.Sprintf("%d of %d experiments made, about %v left", done, total, max(left.Round(time.Second), time.Second))))
	}
}

func (w *AuditWatch) say(line string) {
	select {
	case w.news <- line:
	default:
	}
}

// Audit prints a table for each dependency, and the findings.
func (t *Terminal) Audit(r audit.Report) {
	lines := []string{"", t.style.bold.Render("Audit: "+display.Line(r.Name)) + t.style.faint.Render(fmt.Sprintf("  %v, seed %d", r.Duration, r.Seed))}
	for _, d := range r.Dependencies {
		name := t.style.accent.Bold(true).Render(display.Line(d.Name))
		if len(d.Uses) == 0 {
			lines = append(lines, "", name+"  "+r.Unused(d))
		}
		for _, u := range d.Uses {
			lines = append(append(lines, "", t.style.accent.Bold(true).Render(display.Line(d.Heading(u)))), t.rows(d.Rows(u))...)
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

func (t *Terminal) rows(rows []audit.Row) []string {
	width := 0
	for _, f := range rows {
		width = max(width, ansi.StringWidth(f.Label))
	}
	var lines []string
	for _, f := range rows {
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
	lines := []string{"", t.style.bold.Render("Findings")}
	for _, f := range r.Findings {
		lines = append(lines, t.finding(f)...)
	}
	return lines
}

func (t *Terminal) finding(f audit.Finding) []string {
	const indent = 11
	tones := map[audit.Severity]assert.Verdict{audit.High: assert.Fail, audit.Medium: assert.Inconclusive}
	label, style, advice := strings.ToUpper(string(f.Severity)), t.style.of(tones[f.Severity]).Bold(true), "Fix: "+f.Fix
	if f.Accepted != "" {
		label, style, advice = "accepted", t.style.faint, "Reason: "+f.Accepted
	}
	return []string{
		"  " + style.Render(pad(label, indent-2)) + t.hanging(fmt.Sprintf("%s: %s (%s)", f.Subject(), f.Title, f.ID), indent),
		t.wrap(display.Line(f.Evidence), indent), t.wrap(display.Line(advice), indent),
	}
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
