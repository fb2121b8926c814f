// Package publish takes the outcomes of a command's runs to the terminal, to report files and to GitHub Actions.
package publish

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/atomicfile"
	"github.com/chaos/chaos/cmd/chaos/internal/report"
	"github.com/chaos/chaos/cmd/chaos/internal/report/htmlreport"
	"github.com/chaos/chaos/cmd/chaos/internal/report/terminal"
	"github.com/chaos/chaos/cmd/chaos/internal/saved"
	"github.com/chaos/chaos/cmd/chaos/internal/suite"
)

// Publisher collects outcomes. It keeps no history, so that a long suite needs no more memory than its largest runs.
type Publisher struct {
	// Terminal writes to the standard output, or to the standard error if a report goes there.
	Terminal *terminal.Terminal

	paths               Paths
	stdout, stderr, log io.Writer

	mu       sync.Mutex
	results  map[int]report.Scenario
	sections map[int]htmlreport.Section
	archive  *saved.Writer
	// commitArchive puts the saved history in place. It is nil until there is a run to save.
	commitArchive func() error
	problems      []error
}

// New makes a Publisher. Check the paths first.
func New(paths Paths, stdout, stderr io.Writer) *Publisher {
	log := stdout
	if paths.UseStdout() {
		log = stderr
	}
	return &Publisher{
		Terminal: terminal.New(log), paths: paths, stdout: stdout, stderr: stderr, log: log,
		results: map[int]report.Scenario{}, sections: map[int]htmlreport.Section{},
	}
}

// Add shows an outcome and keeps what the reports need of it. Reports are in the order of position.
func (p *Publisher) Add(position int, o suite.Outcome) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case o.Result.Ending == report.Invalid:
		p.Terminal.Complain(p.stderr, o.Result.Reason)
	case o.Run.History != nil || o.Result.Ending != history.Interrupted:
		p.Terminal.Result(o.Result)
	}
	p.keep(position, o)
}

// Keep is Add for a command that shows its outcomes itself, one after the other.
func (p *Publisher) Keep(o suite.Outcome) { p.keep(len(p.results), o) }

// FinishHTML is Finish for such a command, which writes only that report.
func (p *Publisher) FinishHTML() error {
	p.writeHTML(report.New(inOrder(p.results)...))
	return errors.Join(p.problems...)
}

func (p *Publisher) writeHTML(r report.Report) {
	p.write(p.paths.HTML, htmlreport.Page{Report: r, Sections: inOrder(p.sections)}.Write)
}

func (p *Publisher) keep(position int, o suite.Outcome) {
	p.results[position] = o.Result
	if p.paths.HTML != "" {
		section, err := htmlreport.NewSection(position, o.Result, o.Run.History)
		p.sections[position] = section
		p.problems = append(p.problems, err)
	}
	if p.paths.History != "" && o.Run.History != nil {
		p.save(o.Run)
	}
}

func (p *Publisher) save(run saved.Run) {
	if p.archive == nil {
		out, finish := p.create(p.paths.History)
		p.archive = saved.NewWriter(out)
		p.commitArchive = func() error { return finish(p.archive.Close()) }
	}
	p.archive.Add(run)
}

// Finish writes the reports. One that cannot be written does not stop the others.
func (p *Publisher) Finish() (report.Report, error) {
	r := report.New(inOrder(p.results)...)
	if len(r.Scenarios) > 1 {
		p.Terminal.Summary(r)
	}
	p.write(p.paths.JSON, r.WriteJSON)
	p.write(p.paths.JUnit, r.WriteJUnit)
	p.write(p.paths.Markdown, r.WriteMarkdown)
	p.writeHTML(r)
	if p.commitArchive != nil {
		p.note(p.paths.History, p.commitArchive())
	} else if p.paths.History != "" {
		p.Terminal.Println("Nothing ran, so " + p.paths.History + " was not written.")
	}
	if os.Getenv("GITHUB_ACTIONS") == "true" {
		r.WriteAnnotations(p.log, os.Getenv("GITHUB_WORKSPACE"))
	}
	if summary := os.Getenv("GITHUB_STEP_SUMMARY"); summary != "" {
		if err := r.AppendStepSummary(summary); err != nil {
			p.problems = append(p.problems, fmt.Errorf("cannot write the step summary: %w", err))
		}
	}
	return r, errors.Join(p.problems...)
}

func (p *Publisher) write(path string, write func(io.Writer) error) {
	if path != "" {
		out, finish := p.create(path)
		p.note(path, finish(write(out)))
	}
}

// create opens a destination. Its finish takes the error of writing, if any, and keeps the result only without one.
func (p *Publisher) create(path string) (out io.Writer, finish func(error) error) {
	if isStdout(path) {
		return p.stdout, func(err error) error { return err }
	}
	file, err := atomicfile.Create(path)
	if err != nil {
		return io.Discard, func(error) error { return err }
	}
	return file, file.Finish
}

func (p *Publisher) note(path string, err error) {
	p.problems = append(p.problems, err)
	if err == nil && !isStdout(path) {
		p.Terminal.Println("Wrote " + path)
	}
}

func inOrder[T any](byPosition map[int]T) []T {
	var ordered []T
	for _, position := range slices.Sorted(maps.Keys(byPosition)) {
		ordered = append(ordered, byPosition[position])
	}
	return ordered
}
