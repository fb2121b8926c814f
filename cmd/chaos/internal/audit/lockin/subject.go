package lockin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/cmd/chaos/internal/audit"
	"github.com/chaos/chaos/cmd/chaos/internal/audit/infer"
	"github.com/chaos/chaos/scenarios"
)

// subject is one use of a dependency, and the parts that its scenarios share.
type subject struct {
	audit.Use
	dependency audit.Dependency
	rate       scenarios.Rate
	warmup     time.Duration
	// proxy names the dependency in a fault or a check. answers names the traffic in checks of answers, and
	// callers in checks of calls; each is empty where there is no other traffic to tell it from.
	proxy, answers, callers string
}

func (s Source) subject(d audit.Dependency, u audit.Use) subject {
	spec := s.Scenario.Traffic[slices.IndexFunc(s.Scenario.Traffic, func(t scenarios.Traffic) bool { return t.Name == u.Traffic })]
	sub := subject{Use: u, dependency: d, rate: cmp.Or(spec.Rate, 1), warmup: cmp.Or(s.Scenario.Warmup, time.Second), proxy: entry("proxy", quote(d.Name))}
	if len(s.Scenario.Traffic) > 1 {
		sub.answers = entry("traffic", quote(u.Traffic))
	}
	if len(d.Uses) > 1 {
		sub.callers = sub.answers
	}
	return sub
}

// timeFor is how long the traffic takes to send so many requests.
func timeFor(requests float64, rate scenarios.Rate) time.Duration {
	return time.Duration(requests / float64(rate) * float64(time.Second))
}

func seconds(d time.Duration) time.Duration { return (d + time.Second - 1).Truncate(time.Second) }

// withMargin allows half as much again, and a little for a busy machine.
func withMargin(d audit.Duration) time.Duration {
	return infer.RoundUp(d.D()*3/2 + 200*time.Millisecond)
}

func (s subject) scenario(kind, situation string, outage phase) scenario {
	return scenario{
		kind: kind, name: fmt.Sprintf("%s when %s %s", s.Traffic, s.dependency.Name, situation),
		comment: "Written by chaos audit. Each limit is what it measured, with a margin.",
		phases:  []phase{s.healthy(), outage, s.recovery()},
	}
}

func (s subject) healthy() phase {
	return phase{
		name: "healthy", length: max(2*time.Second, seconds(timeFor(15, s.rate))),
		checks: []check{{text: entry("responses", mapping(s.answers, statuses(s.Healthy.Statuses)))}},
	}
}

func (s subject) recovery() phase {
	p := phase{name: "recovery", length: 10*time.Second + seconds(timeFor(30, s.rate)), checks: []check{{text: entry("recovers", mapping(s.answers))}}}
	if s.Recovery == nil || !s.Recovery.Seen {
		p.checks[0].gap, p.checks[0].comment = true, "the audit did not see it recover."
		return p
	}
	slowest := s.Recovery.After
	if s.Breaker.Opened() {
		slowest = max(slowest, s.Breaker.Cooldown.After)
	}
	p.length, p.untilPass = p.length+seconds(2*slowest.D()), true
	return p
}

func statuses(codes []int) string {
	if codes = slices.Compact(slices.Sorted(slices.Values(codes))); len(codes) == 1 {
		return entry("status", codes[0])
	}
	return entry("status", strings.ReplaceAll(fmt.Sprint(codes), " ", ", "))
}

func (s subject) fault(kind audit.Fault, more ...string) string {
	effect := map[audit.Fault]string{
		audit.Unavailable: "error: 503", audit.Hang: "hang: true", audit.Reset: "drop: reset", audit.LostReply: "drop: reset, at: response",
	}[kind]
	if kind == audit.Unavailable && s.Healthy.GRPC {
		effect = "error: {status: 503, grpc: unavailable}"
	}
	return mapping(append([]string{s.proxy, effect}, more...)...)
}

func (s subject) callCheck(name string, settings ...string) string {
	return entry(name, mapping(append([]string{s.proxy, s.callers}, settings...)...))
}

// answer is the check of what users get under a fault.
func (s subject) answer(r audit.Reaction) check {
	f := s.Fallback
	switch {
	case r.Failed > 0:
		return check{
			text: entry("fallback_renders", mapping(s.answers, "status: 2xx", "contains: your fallback")),
			gap:  true, comment: "the user got " + r.Outcome() + ".",
		}
	case f == nil || !r.Changed:
		served := statuses(append([]int{r.Status}, s.Healthy.Statuses...))
		return check{text: entry("responses", mapping(s.answers, served)), comment: "requests were still served"}
	}
	var mark string
	switch {
	case f.JSON != nil:
		mark = entry("json", string(f.JSON))
	case f.Contains != "":
		mark = entry("contains", quote(f.Contains))
	case f.NotContains != "":
		mark = entry("not_contains", quote(f.NotContains))
	}
	return check{text: entry("fallback_renders", mapping(s.answers, statuses(f.Statuses), mark))}
}
