package suite

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/cmd/chaos/internal/report"
	"github.com/chaos/chaos/cmd/chaos/internal/report/terminal"
	"github.com/chaos/chaos/cmd/chaos/internal/saved"
	"github.com/chaos/chaos/cmd/chaos/internal/spool"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner"
)

// Outcome is a judged run.
type Outcome struct {
	Result report.Scenario
	// Run has no History if the scenario never started.
	Run saved.Run
	// finish waits until the run is saved, and lets go of its records. It may be nil.
	finish func()
}

// Runner runs scenarios and shows their progress.
type Runner struct {
	Options runner.Options
	// Vars are those that the files were loaded with, for the command that repeats a run.
	Vars map[string]string
	// Parallel and Repeat are at least 1.
	Parallel, Repeat int
	Terminal         *terminal.Terminal
	// History, if set, is given each run as it happens.
	History *saved.Writer
}

// RunAll hands each run's outcome to done as it ends, possibly from several goroutines, with its position in the suite.
// Once ctx has ended, the runs that are left are reported as interrupted.
func (r Runner) RunAll(ctx context.Context, entries []Entry, done func(position int, o Outcome)) {
	var group errgroup.Group
	group.SetLimit(r.Parallel)
	// Round by round, so that parallel runs are of different scenarios where they can be.
	for round := range r.Repeat {
		repeat := round + 1
		if r.Repeat == 1 {
			repeat = 0
		}
		for i, entry := range entries {
			position := i*r.Repeat + round
			if entry.Err == nil {
				group.Go(func() error {
					outcome := r.Run(ctx, entry, repeat)
					done(position, outcome)
					if outcome.finish != nil {
						outcome.finish()
					}
					return nil
				})
			} else if round == 0 {
				done(position, Outcome{Result: report.NotRun(entry.Path, entry.Path, report.Invalid, entry.Err.Error())})
			}
		}
	}
	_ = group.Wait() // nothing in the group fails
}

// Run runs and judges one scenario. Repeat numbers the run, or is 0.
func (r Runner) Run(ctx context.Context, entry Entry, repeat int) Outcome {
	name := display.Redact(entry.Scenario.Name, entry.Scenario.Secrets())
	if ctx.Err() != nil {
		result := report.NotRun(name, entry.Path, history.Interrupted, "Interrupted before this scenario began.")
		result.Repeat = repeat
		return Outcome{Result: result}
	}
	watch := r.Terminal.Watch(ctx, report.Title(name, repeat), entry.expectations)
	defer watch.Close()
	describe := r.describe(entry, repeat)
	viewing, stopViewing := context.WithCancel(ctx)
	announcer, viewer, saver := follow(watch.Announce), follow(gently(viewing, watch.Judge)), follow(r.save(describe))

	archive, release := spool.New()
	options := r.Options
	options.Archive = archive
	options.Progress = func(h *history.History) {
		snapshot := h.Snapshot()
		announcer.offer(snapshot)
		viewer.offer(snapshot)
		saver.offer(snapshot)
	}
	h := runner.Run(ctx, entry.File, options)
	stopViewing()
	// The history is written while it is judged, so that the verdict waits for no disk and no pipe.
	saver.offer(h)
	written, viewed := saver.stop(), viewer.stop()
	<-announcer.stop()

	outcome := judge(describe(h), entry.expectations(h))
	outcome.Result.Notes = append(outcome.Result.Notes, entry.gapNotes()...)
	outcome.finish = func() {
		<-written
		<-viewed
		release()
	}
	return outcome
}

// describe returns a function that puts a history together with what is needed to judge it again.
func (r Runner) describe(entry Entry, repeat int) func(*history.History) saved.Run {
	run := saved.Run{Path: entry.Path, Source: string(entry.File.Source()), Repeat: repeat}
	for _, e := range entry.Scenario.Expectations() {
		run.Places = append(run.Places, saved.Place{File: e.File, Line: e.Line})
	}
	return func(h *history.History) saved.Run {
		described := run
		described.Rerun, described.History = r.rerun(entry, h), h
		return described
	}
}

func (r Runner) save(describe func(*history.History) saved.Run) func(*history.History) {
	if r.History == nil {
		return func(*history.History) {}
	}
	writer := r.History.Begin()
	return func(h *history.History) { writer.Update(describe(h)) }
}

// expectations resolves the checks with a run's values. If that fails there are none, which is never a pass.
func (e Entry) expectations(h *history.History) []assert.Expectation {
	scenario, err := e.File.Resolve(h.Values)
	if err != nil {
		return nil
	}
	return shownChecks(scenario)
}

func shownChecks(scenario *scenarios.Scenario) []assert.Expectation {
	expect := scenario.Expectations()
	for _, e := range expect {
		if command, ok := e.Check.(*assert.Command); ok {
			command.Run = withoutSecrets(command.Run, scenario.Secrets())
		}
	}
	return expect
}

// withoutSecrets masks a check's command, which names the check in every report.
func withoutSecrets(line assert.CommandLine, secrets []string) assert.CommandLine {
	masked := assert.CommandLine{Shell: display.Redact(line.Shell, secrets)}
	for _, arg := range line.Args {
		masked.Args = append(masked.Args, display.Redact(arg, secrets))
	}
	return masked
}

func judge(run saved.Run, expect []assert.Expectation) Outcome {
	result := report.Summarize(run.Path, run.History, assert.Judge(run.History, expect))
	result.Repeat, result.Rerun = run.Repeat, run.Rerun
	return Outcome{Result: result, Run: run}
}

// rerun is the command that repeats a run. It leaves secrets for the user to fill in.
func (r Runner) rerun(entry Entry, h *history.History) string {
	path := entry.Path
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	args := []string{"chaos", "run", path, "--seed", strconv.FormatInt(h.Seed, 10)}
	used, secrets := entry.File.Values(), entry.Scenario.Secrets()
	for _, name := range slices.Sorted(maps.Keys(r.Vars)) {
		if _, ok := used["var."+name]; ok {
			args = append(args, "--var", name+"="+display.Redact(r.Vars[name], secrets))
		}
	}
	for _, flag := range [][2]string{{"--bind", r.Options.Bind}, {"--advertise", r.Options.Advertise}, {"--browser", r.Options.Browser}} {
		if flag[1] != "" {
			args = append(args, flag[:]...)
		}
	}
	return display.Command(args...)
}
