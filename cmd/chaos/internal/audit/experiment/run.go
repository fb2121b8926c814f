// Package experiment drives a target through faults, one dependency and one traffic at a time. It decides what to
// send and for how long; what that shows is for package infer to say.
package experiment

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/audit"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner"
)

// Options adjust an audit.
type Options struct {
	Runner runner.Options
	// Only names the dependencies to fault; none means all.
	Only          []string
	Pairs, Search bool
	// Wait is the longest wait for a breaker's probe, and for recovery.
	Wait time.Duration
	// Burst is how many requests are sent at once to find a limit.
	Burst int
	// Say is told what each experiment has shown.
	Say func(line string)
}

// Run audits the file's target. A report that was cut short holds the experiments that were finished.
// The history is nil if the scenario could not be set up.
func Run(ctx context.Context, file *scenarios.File, options Options) (audit.Report, *history.History) {
	report := audit.Report{Version: audit.Version, Kind: audit.Kind, Name: file.Path(), File: file.Path(), Dependencies: []audit.Dependency{}, Findings: []audit.Finding{}}
	session, err := runner.Start(ctx, file, options.Runner)
	if err != nil {
		if report.Ending, report.Reason = history.SetupFailed, err.Error(); ctx.Err() != nil {
			report.Ending = history.Interrupted
		}
		return report, nil
	}
	l := &lab{Options: options, ctx: ctx, session: session, report: &report}
	trials := l.survey()
	trials = slices.DeleteFunc(trials, func(t *trial) bool { return !t.run() })
	if l.alive() && len(trials) == 0 {
		l.stop(audit.NoCalls, "no request was seen to call a dependency; point the target at the proxies, and send requests that need them")
	}
	if l.Pairs {
		l.tryPairs(trials)
	}
	h := session.Close()
	l.conclude(h, trials)
	return report, h
}

func (l *lab) conclude(h *history.History, trials []*trial) {
	r := l.report
	r.Name, r.Seed, r.Start, r.Duration, r.Leftovers = h.Name, h.Seed, h.Start, audit.Duration(h.End), h.Leftovers
	if h.Ending != history.Completed || r.Ending == "" {
		r.Ending, r.Reason = h.Ending, h.Reason
	}
	for _, proxy := range l.dependencies(h) {
		d := audit.Dependency{Name: proxy.Name, TCP: proxy.TCP, Stub: len(l.spec(proxy.Name).Stub) > 0, Uses: []audit.Use{}}
		for _, t := range trials {
			if t.Proxy == proxy.Name {
				d.Uses = append(d.Uses, t.use)
			}
		}
		if len(proxy.Replicas) > 1 {
			l.note("%s has %d replicas, whose breakers and limits are seen added together.", proxy.Name, len(proxy.Replicas))
		}
		r.Dependencies = append(r.Dependencies, d)
	}
	r.Findings = audit.Find(*r)
	if len(h.Deaths) > 0 && len(h.Faults) > 0 {
		fault := h.Faults[len(h.Faults)-1]
		r.Findings = slices.Insert(r.Findings, 0, audit.Died(h.Deaths[0], fault))
	}
}

// dependencies are the proxies that may be faulted.
func (l *lab) dependencies(h *history.History) []history.Proxy {
	return slices.DeleteFunc(slices.Clone(h.Proxies), func(p history.Proxy) bool {
		return p.Inbound || len(l.Only) > 0 && !slices.Contains(l.Only, p.Name)
	})
}

func (l *lab) spec(proxy string) scenarios.Proxy {
	all := l.session.Scenario().Proxies
	return all[slices.IndexFunc(all, func(p scenarios.Proxy) bool { return p.Name == proxy })]
}

func (l *lab) note(format string, args ...any) {
	l.report.Notes = append(l.report.Notes, fmt.Sprintf(format, args...))
}

// stop ends the audit for a reason of its own, unless it has ended already.
func (l *lab) stop(ending history.Ending, reason string) {
	l.report.Ending, l.report.Reason = cmp.Or(l.report.Ending, ending), cmp.Or(l.report.Reason, reason)
}
