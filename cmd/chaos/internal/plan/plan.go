// Package plan words what a scenario would do, without doing any of it.
package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/scenarios"
)

// Describe gives a file's plan. It leaves out bodies, request headers and the environment's values, and masks known secrets in the rest.
func Describe(file *scenarios.File) (string, error) {
	s, restore, err := resolveSymbolically(file)
	if err != nil {
		return "", err
	}
	length := s.Warmup
	for _, phase := range s.Phases {
		length += phase.For
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%s (%s), up to %s of traffic\n", s.Name, file.Path(), length)
	section(&b, "Start", s.Services, service)
	section(&b, "Proxy", s.Proxies, proxy)
	section(&b, "Set up", s.Setup, setupStep)
	section(&b, "Send"+prefixed(" to ", s.Target), s.Traffic, traffic)
	section(&b, "Alerts", alertSources(s.Alerts, file.UsesAlerts()), strings.TrimSpace)
	section(&b, "Abort if", s.AbortIf, guard)
	if s.Warmup > 0 {
		fmt.Fprintf(&b, "\nWarm up for %s\n", s.Warmup)
	}
	for _, phase := range s.Phases {
		b.WriteString("\n" + phaseHeading(phase) + "\n")
		for _, step := range Injected(phase) {
			b.WriteString("  " + step + "\n")
		}
		for _, e := range phase.Expect {
			b.WriteString("  expect " + check(e.Check) + "\n")
		}
	}
	if slices.ContainsFunc(s.Phases, func(p scenarios.Phase) bool { return mayBeRepeated(s, p) }) {
		b.WriteString("\nIf calls do not show which request made them, a phase's faults may be repeated at the end, with one request at a time.\n")
	}
	return restore.Replace(display.Redact(b.String(), s.Secrets())), nil
}

// mayBeRepeated reports whether the runner could put the phase's faults in place a second time.
func mayBeRepeated(s *scenarios.Scenario, phase scenarios.Phase) bool {
	onRemoteProxy := func(fault scenarios.Fault) bool {
		return slices.ContainsFunc(s.Proxies, func(p scenarios.Proxy) bool { return p.Name == fault.Proxy && p.Remote != nil })
	}
	return len(phase.Faults) > 0 && len(phase.Expect) > 0 && len(phase.Actions) == 0 && !slices.ContainsFunc(phase.Faults, onRemoteProxy)
}

func section[T any](b *strings.Builder, heading string, items []T, describe func(T) string) {
	if len(items) > 0 {
		b.WriteString("\n" + heading + "\n")
	}
	for _, item := range items {
		b.WriteString("  " + describe(item) + "\n")
	}
}

func service(s scenarios.Service) string {
	text := s.Name + ": " + command(&s.Command)
	for _, detail := range []string{
		prefixed("with ", strings.Join(slices.Sorted(maps.Keys(s.Env)), ", ")),
		prefixed("ready when ", cmp.Or(s.Ready.URL, command(s.Ready.Command))),
		prefixed("stopped by ", command(s.Stop)),
	} {
		text += prefixed("\n    ", detail)
	}
	return text
}

func proxy(p scenarios.Proxy) string {
	var text string
	switch {
	case p.Remote != nil && p.Remote.Pods != nil:
		text = "remote, in " + pods(p.Remote.Pods.Cluster)
	case p.Remote != nil:
		text = "remote, at " + strings.Join(p.Remote.URLs, ", ")
	default:
		text = cmp.Or(p.Listen, "a free port") + " → " + cmp.Or(p.Upstream, strings.Join(p.Forward, ", "), "a stub")
	}
	if p.Scope != nil {
		text += "; only calls like " + p.Scope.String()
		for _, name := range slices.Sorted(maps.Keys(p.Scope.Headers)) {
			text += "\n    " + name + ": " + p.Scope.Headers[name]
		}
	} else if p.Remote != nil {
		text += "; no scope, so faults hit every caller"
	}
	return p.Name + ": " + text
}

func setupStep(s scenarios.SetupStep) string {
	text := command(s.Command)
	if s.Request != nil {
		text = s.Request.String()
	}
	return text + prefixed("; captures ", strings.Join(slices.Sorted(maps.Keys(s.Capture)), ", "))
}

func traffic(t scenarios.Traffic) string {
	var text string
	switch {
	case t.Request != nil:
		text = t.Request.String()
		if t.Stream != nil {
			text += fmt.Sprintf(" up to event %d", t.Stream.Events)
		}
	case t.Steps != nil:
		for _, step := range t.Steps {
			text += ", then " + step.Request.String()
		}
		text = strings.TrimPrefix(text, ", then ")
	case t.GRPC != nil:
		text = "gRPC " + t.GRPC.Method + prefixed(" to ", t.GRPC.Target)
	case t.Browser != nil:
		text = "load " + t.Browser.URL + " in a browser"
	case t.Command != nil:
		text = "run " + command(t.Command)
	default:
		text = "nothing; observe the calls through " + t.Observe
	}
	if t.Rate > 0 {
		text += " at " + t.Rate.String()
	}
	if t.Timeout > 0 {
		text += ", timeout " + t.Timeout.String()
	}
	return t.Name + ": " + text
}

func alertSources(a scenarios.Alerts, used bool) []string {
	sources := []string{prefixed("read Alertmanager at ", a.Alertmanager), prefixed("read Prometheus at ", a.Prometheus)}
	if used {
		sources = append(sources, "receive on "+cmp.Or(a.Listen, "a free port"))
	}
	return slices.DeleteFunc(sources, func(source string) bool { return source == "" })
}

func guard(g scenarios.Guard) string {
	over := prefixed(" of ", g.Traffic) + " over " + g.Window.String()
	switch {
	case g.ErrorRate != nil:
		return "the error rate" + over + " is above " + g.ErrorRate.String()
	case g.P99 > 0:
		return "p99" + over + " is above " + g.P99.String()
	}
	var bounds []string
	if g.Above != nil {
		bounds = append(bounds, fmt.Sprint("is above ", *g.Above))
	}
	if g.Below != nil {
		bounds = append(bounds, fmt.Sprint("is below ", *g.Below))
	}
	return g.PromQL + " " + cmp.Or(strings.Join(bounds, " or "), "gives any series")
}

func phaseHeading(p scenarios.Phase) string {
	text := fmt.Sprintf("Phase %s, for %s", p.Name, p.For)
	if p.Until != "" {
		text += " or until its checks are settled"
	}
	if p.Rate > 0 {
		text += ", at " + p.Rate.String()
	}
	if p.Baseline {
		text += " (baseline)"
	}
	return text
}

// Injected words a phase's faults and actions. Secrets are not yet masked.
func Injected(p scenarios.Phase) []string {
	var steps []string
	for _, f := range p.Faults {
		steps = append(steps, "fault "+f.Proxy+": "+f.String())
	}
	for _, a := range p.Actions {
		steps = append(steps, action(a))
	}
	return steps
}

func action(a scenarios.Action) string {
	if a.KillPod != nil {
		text := fmt.Sprintf("delete %d of %s", a.KillPod.Count, pods(a.KillPod.Cluster))
		if a.KillPod.MinReady > 0 {
			text += fmt.Sprintf(", keeping %d ready", a.KillPod.MinReady)
		}
		return text
	}
	return cmp.Or(
		prefixed("kill ", a.Kill), prefixed("stop ", a.Stop), prefixed("start ", a.Start), prefixed("restart ", a.Restart),
		prefixed("pause ", a.Pause), "run "+command(a.Run)+prefixed("\n    undo with ", command(a.Undo)),
	)
}

func check(c assert.Check) string {
	if run, ok := c.(*assert.Command); ok {
		return "command: " + run.Key()
	}
	return assert.Name(c)
}

func pods(c scenarios.Cluster) string {
	return "the pods " + c.Selector + prefixed(", namespace ", c.Namespace) + prefixed(", context ", c.Context)
}

func command(c *scenarios.Command) string {
	if c == nil {
		return ""
	}
	return cmp.Or(strings.ReplaceAll(strings.TrimSpace(c.Shell), "\n", "\n      "), display.Command(c.Args...))
}

// prefixed is empty if text is.
func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}
