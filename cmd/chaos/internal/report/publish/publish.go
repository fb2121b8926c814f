// Package publish takes the outcomes of a command's runs to the terminal, to report files and to GitHub Actions.
package publish

import (
	"cmp"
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
	// History is where runs are to be saved, or nil.
	History *saved.Writer

	paths               Paths
	stdout, stderr, log io.Writer
	historyFile         historyFile

	mu       sync.Mutex
	results  map[int]report.Scenario
	sections map[int]htmlreport.Section
	problems []error
}

// New makes a Publisher. Check the paths first.
func New(paths Paths, stdout, stderr io.Writer) *Publisher {
	log := stdout
	if paths.UseStdout() {
		log = stderr
	}
	p := &Publisher{
		Terminal: terminal.New(log), paths: paths, stdout: stdout, stderr: stderr, log: log,
		results: map[int]report.Scenario{}, sections: map[int]htmlreport.Section{},
		historyFile: historyFile{path: paths.History},
	}
	if isStdout(paths.History) {
		p.History = saved.NewWriter(stdout)
	} else if paths.History != "" {
		p.History = saved.NewWriter(&p.historyFile)
	}
	return p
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
}

// Finish writes the reports. One that cannot be written does not stop the others.
func (p *Publisher) Finish() (report.Report, error) {
	r := report.New(inOrder(p.results)...)
	if len(r.Scenarios) > 1 {
		p.Terminal.Summary(r)
	}
	historyErr := p.endHistory()
	p.write(p.paths.JSON, r.WriteJSON)
	p.write(p.paths.JUnit, r.WriteJUnit)
	p.write(p.paths.Markdown, r.WriteMarkdown)
	p.writeHTML(r)
	p.closeHistory(historyErr)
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

// endHistory comes before the reports, so that nothing more is written to a history that has made room for them.
func (p *Publisher) endHistory() error {
	if p.History == nil || p.History.Empty() {
		return nil
	}
	return p.History.Close()
}

func (p *Publisher) closeHistory(writing error) {
	switch {
	case p.History == nil:
	case p.History.Empty():
		p.Terminal.Println("Nothing ran, so " + p.paths.History + " was not written.")
	default:
		p.note(p.paths.History, cmp.Or(p.historyFile.Close(), writing))
	}
}

func (p *Publisher) write(path string, write func(io.Writer) error) {
	switch {
	case path == "":
	case isStdout(path):
		p.note(path, write(p.stdout))
	default:
		err := replace(path, write)
		if err != nil {
			err = p.historyFile.makeRoom(err, func() error { return replace(path, write) })
		}
		p.note(path, err)
	}
}

func replace(path string, write func(io.Writer) error) error {
	file, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	return file.Finish(write(file))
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
