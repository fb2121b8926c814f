package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/examples/internal/e2e"
)

// A copy of a program has its scenario, the audit's report and the gates under these names.
const scenarioFile, reportFile, gatesFolder = "scenario.yaml", "audit.json", "gates"

// environment lets a copy of a scenario find the sources that stay in this folder.
func environment() []string { return []string{"PROGRAMS_DIR=" + folder()} }

// bench audits programs and runs their gates.
type bench struct {
	// dir keeps every report and history.
	dir string
	// slots bounds the audits and runs that go on at once.
	slots chan struct{}
	// skip names experiments to leave out.
	skip []string
	// twice audits each program a second time, and compares the two reports.
	twice bool
}

// result is how one program came out.
type result struct {
	program
	comparison
	auditTook time.Duration
	// regressions is what chaos diff found worse in one of two audits than in the other.
	regressions []string
	// unchanged has a run of each gate, and changed the run that decided each change.
	unchanged, changed []gateRun
}

type gateRun struct {
	gate    string
	verdict e2e.Verdict
	// reason is the check that gave the verdict, unless that is a pass.
	reason string
	// repeats counts the inconclusive runs before it.
	repeats int
}

func (b bench) try(ctx context.Context, p program) (result, error) {
	r, dir := result{program: p}, filepath.Join(b.dir, p.name, "unchanged")
	report, err := b.audit(ctx, dir, p.scenario, "--write", gatesFolder)
	if err != nil {
		return r, err
	}
	r.comparison, r.auditTook = p.compare(report), report.Duration.D()
	files, err := os.ReadDir(filepath.Join(dir, gatesFolder))
	if err != nil {
		return r, err
	}
	var gates []string
	for _, file := range files {
		gates = append(gates, strings.TrimSuffix(file.Name(), ".yaml"))
	}

	r.unchanged, r.changed = make([]gateRun, len(gates)), make([]gateRun, len(p.Changes))
	errs := make([]error, len(gates)+len(p.Changes)+1)
	var runs sync.WaitGroup
	if b.twice {
		runs.Go(func() { r.regressions, errs[len(errs)-1] = b.auditAgain(ctx, p, dir) })
	}
	for i, gate := range gates {
		runs.Go(func() { r.unchanged[i], errs[i] = b.run(ctx, dir, gate) })
	}
	for i, c := range p.Changes {
		runs.Go(func() { r.changed[i], errs[len(gates)+i] = b.tryChange(ctx, p, c, dir, gates) })
	}
	runs.Wait()
	return r, errors.Join(errs...)
}

// auditAgain compares a new audit with the one in first, in both directions.
func (b bench) auditAgain(ctx context.Context, p program, first string) (regressions []string, err error) {
	second := filepath.Join(b.dir, p.name, "again")
	if _, err := b.audit(ctx, second, p.scenario); err != nil {
		return nil, err
	}
	chaos, err := e2e.Compile("cmd/chaos")
	if err != nil {
		return nil, err
	}
	for before, after := range map[string]string{first: second, second: first} {
		cmd := exec.CommandContext(ctx, chaos, "diff", filepath.Join(before, reportFile), filepath.Join(after, reportFile))
		const worse, notAllCompared = 1, 3
		switch output, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() {
		case 0, notAllCompared:
		case worse:
			regressions = append(regressions, strings.TrimSpace(string(output)))
		default:
			return nil, fmt.Errorf("chaos diff: %w\n%s", err, output)
		}
	}
	return regressions, nil
}

// audit writes the scenario to dir, and audits it there.
func (b bench) audit(ctx context.Context, dir, scenario string, flags ...string) (audit.Report, error) {
	chaos, err := e2e.Compile("cmd/chaos")
	if err == nil {
		err = writeScenario(dir, scenario)
	}
	if err != nil {
		return audit.Report{}, err
	}
	b.slots <- struct{}{}
	defer func() { <-b.slots }()

	cmd := exec.CommandContext(ctx, chaos, "audit", scenarioFile, "--json", reportFile, "--history", "audit.history")
	cmd.Args = append(cmd.Args, flags...)
	for _, experiment := range b.skip {
		cmd.Args = append(cmd.Args, "--skip", experiment)
	}
	cmd.Dir, cmd.Env = dir, append(os.Environ(), environment()...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	output, err := cmd.CombinedOutput()
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "audit.txt"), output, 0o600)); err != nil {
		return audit.Report{}, fmt.Errorf("chaos audit: %w\n%s", err, output)
	}
	path := filepath.Join(dir, reportFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return audit.Report{}, err
	}
	return audit.Parse(path, data)
}

func writeScenario(dir, text string) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, scenarioFile), []byte(text), 0o600)
}

// tryChange runs the gates of the unchanged program on a changed copy, until one fails twice in a row.
// A single failure could be a flaky one.
func (b bench) tryChange(ctx context.Context, p program, c change, unchanged string, gates []string) (gateRun, error) {
	dir := filepath.Join(b.dir, p.name, strings.ReplaceAll(c.Name, " ", "-"))
	if err := writeScenario(dir, strings.Replace(p.scenario, c.Old, c.New, 1)); err != nil {
		return gateRun{}, err
	}
	if err := os.CopyFS(filepath.Join(dir, gatesFolder), os.DirFS(filepath.Join(unchanged, gatesFolder))); err != nil {
		return gateRun{}, err
	}
	if i := slices.Index(gates, c.Gate); i >= 0 {
		gates = slices.Concat(gates[i:i+1], gates[:i], gates[i+1:])
	}
	missed := gateRun{verdict: e2e.Pass}
	for _, gate := range gates {
		run, err := b.run(ctx, dir, gate)
		if err == nil && run.verdict == e2e.Fail {
			run, err = b.run(ctx, dir, gate)
		}
		if err != nil || run.verdict == e2e.Fail {
			return run, err
		}
		if run.verdict == e2e.Inconclusive {
			missed = run
		}
	}
	return missed, nil
}

// run repeats a gate while it is inconclusive, which a busy machine can make it. A pass or a failure stands.
func (b bench) run(ctx context.Context, dir, gate string) (gateRun, error) {
	b.slots <- struct{}{}
	defer func() { <-b.slots }()
	for repeats := 0; ; repeats++ {
		runDir, err := os.MkdirTemp(dir, gate+"-")
		if err != nil {
			return gateRun{}, err
		}
		report, err := e2e.Case{File: filepath.Join(dir, gatesFolder, gate+".yaml"), Env: environment()}.Execute(ctx, runDir)
		if err != nil {
			return gateRun{}, err
		}
		if report.Verdict == e2e.Inconclusive && repeats+1 < e2e.MaxRuns && ctx.Err() == nil {
			continue
		}
		run := gateRun{gate: gate, verdict: report.Verdict, repeats: repeats}
		if i := slices.IndexFunc(report.Checks, func(c e2e.Check) bool { return c.Verdict == report.Verdict }); i >= 0 && run.verdict != e2e.Pass {
			run.reason = report.Checks[i].String()
		}
		return run, nil
	}
}

// problems lists every way in which the audit or its gates fell short.
func (r result) problems() []string {
	problems := slices.Clone(r.wrong)
	for _, subject := range r.missing {
		problems = append(problems, "the audit does not give "+subject)
	}
	for _, regression := range r.regressions {
		problems = append(problems, "two audits of the same program differ: "+regression)
	}
	for _, run := range r.unchanged {
		if run.verdict != e2e.Pass {
			problems = append(problems, fmt.Sprintf("%s does not pass on the unchanged program: %s", run.gate, run.reason))
		}
	}
	for i, run := range r.changed {
		if run.verdict != e2e.Fail {
			problems = append(problems, strings.TrimSpace(fmt.Sprintf("no gate fails on the change %q. %s %s", r.Changes[i].Name, run.gate, run.reason)))
		}
	}
	return problems
}
