package diff

import (
	"fmt"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
)

// Audits compares what two audits both measured.
func Audits(before, after audit.Report) Differences {
	var d Differences
	if before.Shortfall() != "" {
		d.add(Unknown, "before", "%s", before.Shortfall())
	}
	if after.Shortfall() != "" {
		d.add(Unknown, "after", "%s", after.Shortfall())
	}
	if after.Ending == history.Aborted && before.Ending == history.Completed {
		d.add(Worse, "after", "a guard ended the audit")
	}
	for _, dependency := range after.Dependencies {
		for _, b := range dependency.Uses {
			if a := before.Use(dependency.Name, b.Traffic); a != nil {
				d.compareUses(subject(dependency, b), *a, b)
			} else if before.Shortfall() == "" {
				d.add(Changed, subject(dependency, b), "newly called by %s", b.Traffic)
			}
		}
	}
	for _, dependency := range before.Dependencies {
		for _, a := range dependency.Uses {
			if after.Use(dependency.Name, a.Traffic) == nil && after.Shortfall() == "" {
				// It may be gone, or the target may now go around its proxy.
				kind := Changed
				if slices.ContainsFunc(after.Dependencies, func(d audit.Dependency) bool { return d.Name == dependency.Name }) {
					kind = Unknown
				}
				d.add(kind, subject(dependency, a), "not audited for %s any more", a.Traffic)
			}
		}
	}
	d.compareFindings(before, after, Worse, "new finding")
	d.compareFindings(after, before, Better, "finding gone")
	return d
}

func subject(d audit.Dependency, u audit.Use) string {
	if len(d.Uses) > 1 {
		return d.Name + ", " + u.Traffic
	}
	return d.Name
}

// compareFindings lists those of one audit that the other would have made and did not. Low ones rest on timings
// that come and go, and some only restate a figure that has its own line.
func (d *Differences) compareFindings(lacking, having audit.Report, kind Kind, label string) {
	for _, f := range having.Findings {
		same := func(other audit.Finding) bool { return other.ID == f.ID && other.Subject() == f.Subject() }
		restates := slices.Contains([]string{"no_timeout", "no_breaker", "hard_dependency"}, f.ID) && lacking.Use(f.Dependency, f.Traffic) != nil
		untried := lacking.Shortfall() != "" || f.ID == "fails_as_pair" && len(lacking.Pairs) == 0 || skipped(lacking, f) ||
			kind == Better && having.Use(f.Dependency, f.Traffic) != nil && lacking.Use(f.Dependency, f.Traffic) == nil
		if f.Severity != audit.Low && !restates && !untried && !slices.ContainsFunc(lacking.Findings, same) {
			d.add(kind, f.Subject(), "%s: %s. %s", label, f.Title, f.Evidence)
		}
	}
}

// skipped reports whether an audit did not inject the fault that shows a finding, as one of an earlier release may not.
func skipped(r audit.Report, f audit.Finding) bool {
	u := r.Use(f.Dependency, f.Traffic)
	if u == nil || f.Fault == "" || len(u.Failovers) > 0 && f.ID == "no_failover" {
		return false
	}
	_, tried := u.Reaction(f.Fault)
	return !tried
}

func (d *Differences) compareUses(subject string, a, b audit.Use) {
	for _, compare := range []func(a, b audit.Use) (Kind, string){dependence, timeout, attempts, breaker, cooldown, probes, concurrency} {
		if kind, text := compare(a, b); text != "" {
			d.add(kind, subject, "%s", text)
		}
	}
}

func arrow[T any](name string, a, b T) string { return fmt.Sprintf("%s %v → %v", name, a, b) }

func dependence(a, b audit.Use) (Kind, string) {
	kind, text := Changed, ""
	for _, after := range b.Reactions {
		if before, both := a.Reaction(after.Fault); both && after.Fault.TakesAway() && min(before.Requests, after.Requests) > 0 && before.Fatal() != after.Fatal() && kind != Worse {
			kind, text = judge(after.Fatal()), arrow("on "+after.Fault.Title()+", users get", before.Outcome(), after.Outcome())
		}
	}
	return kind, text
}

func timeout(a, b audit.Use) (Kind, string) {
	x, y := a.Timeout, b.Timeout
	if x == nil || y == nil || !x.Seen && !y.Seen {
		return "", ""
	}
	text := arrow("timeout", x, y)
	switch apart := timeoutNoise.exceeded(display.Millis(x.After.D()), display.Millis(y.After.D())); {
	case !y.Seen && y.After < x.After, !x.Seen && x.After < y.After: // It was not watched for long enough.
		return Unknown, text
	case x.Seen != y.Seen:
		return judge(x.Seen), text
	case apart:
		return worseIf(y.After > x.After), text
	}
	return "", ""
}

func attempts(a, b audit.Use) (Kind, string) {
	x, y := a.Retries, b.Retries
	if x == nil || y == nil || x.Attempts == y.Attempts || x.AtLeast && x.Attempts < y.Attempts || y.AtLeast && y.Attempts < x.Attempts {
		return "", ""
	}
	return worseIf(y.Attempts > x.Attempts), arrow("attempts", x.Count(), y.Count())
}

func breaker(a, b audit.Use) (Kind, string) {
	x, y := a.Breaker, b.Breaker
	switch {
	case x == nil || y == nil:
	case x.Opened() != y.Opened() && !outlasts(x, y) && !outlasts(y, x):
		return Unknown, arrow("breaker", x.Describe("call"), y.Describe("call"))
	case x.Opened() != y.Opened():
		return judge(x.Opened()), arrow("breaker", x.Describe("call"), y.Describe("call"))
	case x.Threshold > 0 && y.Threshold > 0 && x.Threshold != y.Threshold:
		return worseIf(y.Threshold > x.Threshold), arrow("breaker threshold", x.Threshold, y.Threshold)
	case (noise{factor: 3, amount: 20}).exceeded(float64(x.MostCalls()), float64(y.MostCalls())):
		return worseIf(y.MostCalls() > x.MostCalls()), arrow("failed calls to open the breaker", x.MostCalls(), y.MostCalls())
	}
	return "", ""
}

// outlasts reports whether one audit failed more calls in vain than it took the other to open a breaker.
func outlasts(closed, opened *audit.Breaker) bool {
	return !closed.Opened() && slices.ContainsFunc(closed.Withstood, func(s audit.Streak) bool { return s.Calls > opened.MostCalls() })
}

func cooldown(a, b audit.Use) (Kind, string) {
	if !a.Breaker.Opened() || !b.Breaker.Opened() || a.Breaker.Cooldown == nil || b.Breaker.Cooldown == nil {
		return "", ""
	}
	x, y := a.Breaker.Cooldown, b.Breaker.Cooldown
	apart := x.Seen && y.Low > x.High || y.Seen && x.Low > y.High
	if apart && timeNoise(1.25, 100*time.Millisecond).exceeded(display.Millis(x.After.D()), display.Millis(y.After.D())) {
		return worseIf(y.After > x.After), arrow("cooldown", x, y)
	}
	return "", ""
}

func probes(a, b audit.Use) (Kind, string) {
	if !a.Breaker.Opened() || !b.Breaker.Opened() {
		return "", ""
	}
	return limit("probes", a.Breaker.Probes, b.Breaker.Probes)
}

func concurrency(a, b audit.Use) (Kind, string) { return limit("concurrency limit", a.Limit, b.Limit) }

func limit(name string, x, y *audit.Limit) (Kind, string) {
	if x == nil || y == nil || len(x.Unsteady)+len(y.Unsteady) > 0 || x.Calls == y.Calls || !x.Seen && !y.Seen {
		return "", ""
	}
	count := func(l *audit.Limit) string {
		if l.Seen {
			return fmt.Sprint(l.Calls)
		}
		return fmt.Sprint("not seen within ", l.Calls)
	}
	text := arrow(name, count(x), count(y))
	switch {
	case !y.Seen && y.Calls < x.Calls, !x.Seen && x.Calls < y.Calls: // The burst was too small to reach it.
		return Unknown, text
	case x.Seen != y.Seen:
		return judge(x.Seen), text
	}
	return worseIf(y.Calls > x.Calls), text
}
