// Package audit drives a target through faults, one dependency and one traffic at a time, and writes scenarios that
// hold it to what was seen. It decides what to send and for how long. What that shows is read from the history alone,
// by package [audit].
package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/audit/internal/gates"
	"github.com/chaos/chaos/scenarios/runner"
)

// Options adjust an audit. The zero value is usable.
type Options struct {
	Runner runner.Options
	// Vars are those that the file was loaded with. Written scenarios repeat them.
	Vars map[string]string
	// Only names the dependencies to fault; none means all. Skip names the experiments to leave out.
	Only, Skip    []string
	Pairs, Search bool
	// Wait is the longest wait for a breaker's probe, and for recovery. Zero means 90s.
	Wait time.Duration
	// Burst is how many requests are sent at once to find a limit. Zero sends no burst, and keeps to the traffic's rate.
	Burst int
	// Progress, if set, is called after the baseline and after each experiment.
	Progress func(Progress)
}

// defaultWait is half as long again as the longest cooldown that common libraries come with.
const defaultWait = 90 * time.Second

// Progress tells how far an audit has come.
type Progress struct {
	// Done of Total experiments are over, and Left is a guess at the time that the others will take.
	Done, Total int
	Left        time.Duration
	// Report holds what they showed, and History is a snapshot of their records.
	Report  audit.Report
	History *history.History
}

// Check reports why a file cannot be audited with these options.
func (o Options) Check(file *scenarios.File) error {
	s, err := file.Resolve(nil)
	if err != nil {
		return err
	}
	var proxies []string
	for _, proxy := range s.Proxies {
		proxies = append(proxies, proxy.Name)
	}
	if len(proxies) == 0 {
		return fmt.Errorf("%s has no proxies, so there is no dependency to audit; chaos init writes a file to start from", file.Path())
	}
	if len(s.Traffic) > 0 && !slices.ContainsFunc(s.Traffic, func(t scenarios.Traffic) bool { return t.Observe == "" }) {
		return fmt.Errorf("%s has no traffic that chaos sends; add a request that makes the target call its dependencies", file.Path())
	}
	var problems []error
	for _, name := range o.Only {
		if !slices.Contains(proxies, name) {
			problems = append(problems, fmt.Errorf("--only %s: %s has no such proxy; it has %s", name, file.Path(), strings.Join(proxies, ", ")))
		}
	}
	for _, name := range o.Skip {
		if !slices.Contains(experimentNames(), experimentName(name)) {
			problems = append(problems, fmt.Errorf("--skip %s: there is no such experiment; there are %s", name, strings.Join(experimentNames(), ", ")))
		}
	}
	return errors.Join(problems...)
}

// Run audits the file's target, and returns the history for [Judge]. An audit that could not be set up has one too.
func Run(ctx context.Context, file *scenarios.File, options Options) *history.History {
	options.Wait = cmp.Or(options.Wait, defaultWait)
	session, err := runner.Start(ctx, file, options.Runner)
	if err != nil {
		h := &history.History{Name: file.Path(), Ending: history.SetupFailed, Reason: err.Error(), Audit: &history.Audit{}}
		if ctx.Err() != nil {
			h.Ending = history.Interrupted
		}
		return h
	}
	a := &auditor{Options: options, ctx: ctx, session: session}
	a.reader = readerFor(session.Scenario())
	a.log.Vars = slices.Sorted(maps.Keys(options.Vars))
	a.experimentOn(a.survey())

	h := session.Close()
	h.Audit = &a.log
	if h.Ending == history.Completed && a.ending != "" {
		h.Ending, h.Reason = a.ending, a.reason
	}
	return h
}

// Judge reads the history of an audit of the file, and gives each finding and breaking point a scenario that repeats
// it from the working directory.
func Judge(file *scenarios.File, h *history.History) (audit.Report, error) {
	report, source, err := judge(file, h)
	if err == nil {
		source.AddScenarios(&report)
	}
	return report, err
}

func judge(file *scenarios.File, h *history.History) (audit.Report, gates.Source, error) {
	s, err := file.Resolve(h.Values)
	if err != nil {
		return audit.Report{}, gates.Source{}, err
	}
	reader := readerFor(s)
	report := reader.Report(h)
	report.File = file.Path()
	return report, gates.Source{File: file, Scenario: s, History: h}, nil
}

func readerFor(s *scenarios.Scenario) audit.Reader {
	return audit.Reader{Expect: s.Expectations(), Accept: s.Accept}
}

func (o Options) covers(proxy string) bool { return len(o.Only) == 0 || slices.Contains(o.Only, proxy) }
