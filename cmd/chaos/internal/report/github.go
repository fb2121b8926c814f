package report

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
)

// GitHub shows ten error annotations per step, of 4096 characters each.
const (
	maxAnnotations    = 10
	annotationLength  = 4000
	annotationHeading = 200
)

var (
	annotationData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	annotationProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// WriteAnnotations writes a GitHub Actions error on the line of each check that did not pass, failures first.
// Paths are made relative to workspace, the root of the checkout.
func (r Report) WriteAnnotations(w io.Writer, workspace string) {
	type problem struct {
		scenario Scenario
		assert.Result
	}
	var problems []problem
	seen := map[string]bool{}
	for _, s := range r.Scenarios {
		for _, check := range s.Problems() {
			// The runs of a repeated scenario would crowd out the others.
			if key := fmt.Sprint(s.File, Place(check), FullLabel(check), check.Verdict); !seen[key] {
				seen[key] = true
				problems = append(problems, problem{s, check})
			}
		}
	}
	slices.SortStableFunc(problems, func(a, b problem) int { return Graver(a.Verdict, b.Verdict) })
	for _, p := range problems[:min(len(problems), maxAnnotations)] {
		properties := "file=" + annotationProperty.Replace(inWorkspace(cmp.Or(p.File, p.scenario.File), workspace))
		if p.Line > 0 {
			properties += fmt.Sprintf(",line=%d", p.Line)
		}
		title := display.Shorten(display.Line(fmt.Sprintf("%s %s (%s)", p.Verdict, FullLabel(p.Result), p.scenario.Name)), annotationHeading)
		message := display.Shorten(display.Defuse(display.Clean(explain(p.scenario, p.Result))), annotationLength)
		fmt.Fprintf(w, "::error %s,title=%s::%s\n", properties, annotationProperty.Replace(display.Defuse(title)), annotationData.Replace(message))
	}
}

func inWorkspace(file, workspace string) string {
	if absolute, err := filepath.Abs(file); err == nil {
		if relative, err := filepath.Rel(workspace, absolute); err == nil && filepath.IsLocal(relative) {
			file = relative
		}
	}
	return filepath.ToSlash(file)
}

// AppendStepSummary adds the Markdown report to a GitHub step summary, within the room that is left in it.
func (r Report) AppendStepSummary(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err == nil {
		err = r.writeMarkdown(file, markdownLimit-int(info.Size()))
	}
	return cmp.Or(err, file.Close())
}
