package report

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
)

const (
	// markdownLimit leaves room under the 1 MiB past which GitHub drops a step's whole summary.
	markdownLimit = 900 << 10
	cellLimit     = 2000
)

var verdictMarks = map[assert.Verdict]string{assert.Pass: "✅ pass", assert.Fail: "❌ fail", assert.Inconclusive: "⚠️ inconclusive"}

// WriteMarkdown writes the report for a pull request or a step summary, the worst first.
func (r Report) WriteMarkdown(w io.Writer) error { return r.writeMarkdown(w, markdownLimit) }

func (r Report) writeMarkdown(w io.Writer, limit int) error {
	var b strings.Builder
	fmt.Fprintf(&b, "## Chaos: %s\n\n", verdictMarks[r.Verdict])
	if r.Interrupted {
		b.WriteString("**Interrupted.** Checks that did not finish are inconclusive.\n\n")
	}
	if len(r.Scenarios) > 1 {
		b.WriteString("| Verdict | Scenario | Runs | Time |\n|---|---|---|---|\n")
		for _, g := range r.Groups() {
			fmt.Fprintf(&b, "| %s | %s | %s | %s |\n", verdictMarks[g.Verdict()], markdownText(g.Name), g.Tally, display.Duration(g.Duration))
		}
		b.WriteString("\n")
	}
	worstFirst := slices.Clone(r.Scenarios)
	slices.SortStableFunc(worstFirst, func(a, b Scenario) int { return Graver(a.Verdict, b.Verdict) })
	for _, s := range worstFirst {
		writeMarkdownScenario(&b, s)
	}

	text := b.String()
	if len(text) > limit {
		const notice = "\n\nThe rest was left out for size; see the JSON or HTML report.\n"
		whole := max(strings.LastIndexByte(text[:max(limit-len(notice), 0)], '\n'), 0)
		text = text[:whole] + notice
	}
	_, err := io.WriteString(w, text)
	return err
}

func writeMarkdownScenario(b *strings.Builder, s Scenario) {
	fmt.Fprintf(b, "### %s: %s\n\n", verdictMarks[s.Verdict], markdownText(s.Title()))
	b.WriteString("| Verdict | Phase | Check | Measured |\n|---|---|---|---|\n")
	for _, check := range s.Checks {
		fmt.Fprintf(b, "| %s | %s | %s | %s |\n",
			verdictMarks[check.Verdict], markdownText(check.Phase), markdownText(Label(check)), markdownText(check.Message))
	}
	for _, phase := range s.Phases {
		if !s.Checked(phase.Name) {
			fmt.Fprintf(b, "| no checks | %s | | %d of %s failed. |\n", markdownText(phase.Name), phase.Errors, display.Count(phase.Requests, "request"))
		}
	}
	for _, note := range s.Notes {
		fmt.Fprintf(b, "\n%s\n", markdownText(note))
	}
	if s.Verdict != assert.Pass && s.Rerun != "" {
		// An indented block has no fence for the command to close.
		fmt.Fprintf(b, "\nRepeat with:\n\n    %s\n", strings.ReplaceAll(display.Clean(s.Rerun), "\n", "\n    "))
	}
	b.WriteString("\n")
}

var (
	markdownSyntax = strings.NewReplacer(
		`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`, "#", `\#`,
		"&", "&amp;", "<", "&lt;", ">", "&gt;", "\n", "<br>",
	)
	// GitHub links addresses and mentions even when they are escaped; an invisible word joiner stops it.
	markdownAutolinks = regexp.MustCompile(`(?i)(@|\bwww|:/)([\w./])`)
)

// markdownText makes text stay text in a heading or a table cell.
func markdownText(text string) string {
	text = display.Shorten(strings.TrimSpace(display.Clean(text)), cellLimit)
	return markdownSyntax.Replace(markdownAutolinks.ReplaceAllString(text, "${1}\u2060${2}"))
}
