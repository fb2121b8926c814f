package terminal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/cmd/chaos/internal/report"
)

// Result prints a run's checks by phase, its verdict and, unless it passed, how to repeat it.
func (t *Terminal) Result(s report.Scenario) {
	lines := []string{"", t.style.bold.Render(display.Line(s.Title()))}
	for _, phase := range s.Phases {
		lines = append(lines, t.phaseHeading(phase))
		lines = append(lines, t.checks(s, phase.Name)...)
		if !s.Checked(phase.Name) {
			lines = append(lines, t.style.faint.Render("    no checks"))
		}
	}
	for _, name := range phasesNotRun(s) {
		lines = append(lines, "  "+t.style.bold.Render(display.Line(name))+t.style.faint.Render("  never began"))
		lines = append(lines, t.checks(s, name)...)
	}
	if findings := t.checks(s, ""); len(findings) > 0 {
		lines = append(lines, "  "+t.style.bold.Render("the run"))
		lines = append(lines, findings...)
	}
	t.print(append(lines, t.verdict(s)...)...)
}

func phasesNotRun(s report.Scenario) []string {
	var names []string
	for _, check := range s.Checks {
		began := slices.ContainsFunc(s.Phases, func(p report.Phase) bool { return p.Name == check.Phase })
		if !began && check.Phase != "" && !slices.Contains(names, check.Phase) {
			names = append(names, check.Phase)
		}
	}
	return names
}

func (t *Terminal) phaseHeading(p report.Phase) string {
	heading := t.style.bold.Render(display.Line(p.Name))
	if len(p.Injected) > 0 {
		heading += "  " + t.style.fault.Render(display.Line(strings.Join(p.Injected, "; ")))
	}
	figures := []string{display.Duration(display.FromMillis(p.DurationMS)), display.Count(p.Requests, "request")}
	if p.Errors > 0 {
		figures = append(figures, display.Count(p.Errors, "error"))
	}
	if p.Requests > 0 {
		figures = append(figures, "p99 "+display.Duration(display.FromMillis(p.P99MS)))
	}
	summary := t.style.faint.Render(strings.Join(figures, ", "))
	if oneLine := t.wrap(heading+"  "+summary, 2); !strings.Contains(oneLine, "\n") {
		return oneLine
	}
	return t.wrap(heading, 2) + "\n" + t.wrap(summary, 2)
}

func (t *Terminal) checks(s report.Scenario, phase string) []string {
	var lines []string
	for _, check := range s.Checks {
		if check.Phase == phase {
			lines = append(lines, t.check(check))
		}
	}
	return lines
}

func (t *Terminal) check(check assert.Result) string {
	const indent = 6
	label := display.Line(report.Label(check))
	message := display.Clean(check.Message)
	place := display.Line(report.Place(check))
	if place != "" && check.Verdict != assert.Pass {
		place = " " + t.style.faint.Render("("+place+")")
	} else {
		place = ""
	}
	var body string
	if t.live() && check.Verdict != assert.Pass {
		body = t.style.of(check.Verdict).Bold(true).Render(label) + place + "\n" + message
	} else {
		body = t.style.of(check.Verdict).Render(label) + place + ": " + message
	}
	return "    " + t.mark(check.Verdict) + " " + t.wrap(body, indent)[indent:]
}

func (t *Terminal) verdict(s report.Scenario) []string {
	facts := s.Tally().String()
	if s.Ending == history.Interrupted {
		facts = "interrupted; " + facts
	}
	if s.RunID != "" {
		facts += fmt.Sprintf(" in %s, seed %d", display.Duration(display.FromMillis(s.DurationMS)), s.Seed)
	}
	lines := []string{"", t.word(s.Verdict) + "  " + facts}
	for _, note := range s.Notes {
		lines = append(lines, t.wrap(display.Clean(note), 0))
	}
	if s.Verdict != assert.Pass && s.Rerun != "" {
		lines = append(lines, t.style.faint.Render("Repeat with: ")+display.Clean(s.Rerun))
	}
	return lines
}
