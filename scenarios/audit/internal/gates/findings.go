package gates

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios/audit/internal/flow"
)

// remedy is the check that fails for as long as a finding's weakness is there.
type remedy struct {
	// kind names the part of a gate that it belongs in. Where it is empty, that is the first with the finding's fault.
	kind string
	// afterwards puts it in the recovery, and not under the fault.
	afterwards bool
	check      func(subject, audit.Reaction) *check
}

var remedies = map[string]remedy{
	"duplicate_writes":       {check: onCalls("no_duplicate_writes")},
	"loses_background_work":  {check: onCalls("retries", "min_attempts: 2")},
	"accepts_partial_body":   {check: subject.admitsFailure},
	"hides_failed_write":     {check: subject.admitsFailure},
	"keeps_dead_connections": {check: subject.getsOver},
	"stale_dns":              {check: subject.getsOver},
	"no_timeout":             {check: subject.timesOut},
	"no_body_timeout":        {check: subject.timesOut},
	"no_query_timeout":       {check: subject.timesOut},
	"no_connect_timeout":     {check: subject.answersInTime},
	"no_dns_timeout":         {check: subject.answersInTime},
	"unbounded_retry_after":  {check: subject.answersInTime},
	"no_failover":            {kind: replicaDown, check: subject.serves},
	"hard_dependency":        {check: subject.serves},
	"partial_fallback":       {check: subject.serves},
	"no_conflict_retry":      {check: subject.serves},
	"fails_when_slow":        {check: subject.serves},
	"breaker_counts_404":     {check: onCalls("breaker_stays_closed")},
	"breaker_ignores_503":    {kind: "retries", check: onCalls("breaker_opens")},
	"no_breaker":             {kind: "fails", check: onCalls("breaker_opens")},
	"retry_storm":            {check: onCalls("retries", "max_attempts: 2")},
	"no_backoff":             {check: onCalls("retries", "backoff: true")},
	"ignores_retry_after":    {check: onCalls("retries", "honors_retry_after: true")},
	"retries_404":            {check: onCalls("retries", "max_attempts: 1")},
	"leaks_error_bodies":     {check: onCalls("cancels", "within: 500ms")},
	"leaks_calls": {check: func(s subject, _ audit.Reaction) *check {
		return s.calls("cancels", flow.Entry("within", s.wantedTimeout()))
	}},
	"caches_errors": {afterwards: true, check: func(s subject, r audit.Reaction) *check {
		return s.responses(statuses(s.Healthy.Statuses), flow.Entry("after", min(r.Outlived.D()/4, time.Second).Round(10*time.Millisecond)))
	}},
	"tight_timeout": {check: func(s subject, _ audit.Reaction) *check {
		return s.calls("timeout_fires", flow.Entry("not_before", (2*s.Healthy.CallP99).RoundUp()), flow.Entry("within", withMargin(s.Timeout.Suggested)))
	}},
	"loose_timeout": {check: func(s subject, _ audit.Reaction) *check {
		return s.calls("timeout_fires", flow.Entry("within", max((s.Timeout.After/2).RoundUp(), s.Timeout.Suggested)))
	}},
	"no_limit": {kind: "crowded", check: func(s subject, _ audit.Reaction) *check {
		return s.calls("bulkhead_holds", flow.Entry("max_concurrent", s.wantedLimit()))
	}},
}

func onCalls(name string, settings ...string) func(subject, audit.Reaction) *check {
	return func(s subject, _ audit.Reaction) *check { return s.calls(name, settings...) }
}

func (s subject) serves(audit.Reaction) *check { return s.responses("status: [2xx, 3xx]") }

func (s subject) admitsFailure(audit.Reaction) *check {
	if s.Fallback != nil {
		return s.fallback()
	}
	return s.responses("status: 5xx")
}

func (s subject) getsOver(r audit.Reaction) *check {
	return s.recoveryWithin("", s.settlingTime(r)).checks[0]
}

func (s subject) timesOut(audit.Reaction) *check {
	return s.calls("timeout_fires", flow.Entry("within", s.wantedTimeout()))
}

func (s subject) answersInTime(audit.Reaction) *check {
	hang, _ := s.Reaction(audit.Hang)
	if hang.Unanswered {
		hang.Wait = audit.Duration(time.Second)
	}
	return s.responses(flow.Entry("max", withMargin(hang.Wait)))
}

// addGaps gives a gate the checks of the findings that it shows.
func (s subject) addGaps(gate Scenario, kind string, r audit.Reaction, findings []audit.Finding) {
	for _, f := range findings {
		remedy, known := remedies[f.ID]
		if !known || kind != s.kindOf(f, remedy) {
			continue
		}
		gap := remedy.check(s, r)
		gap.gap, gap.comment = true, f.Title+". "+f.Evidence
		at := gate.lastFaulted()
		if remedy.afterwards {
			at++
		}
		gate.phases[at].checks = append(gate.phases[at].checks, gap)
		if r.Unanswered { // The request must be late for certain before the phase ends.
			gate.phases[at].length = max(gate.phases[at].length, seconds(3*s.wantedTimeout()))
		}
	}
}

func (s subject) kindOf(f audit.Finding, remedy remedy) string {
	if remedy.kind != "" {
		return remedy.kind
	}
	for _, k := range kinds {
		if r, tried := s.reactionFor(k); tried && r.Fault == f.Fault && len(k.phases(s, r)) > 0 {
			return k.name
		}
	}
	return ""
}

// AddScenarios gives each finding and each breaking point a scenario that repeats it from the working directory.
func (s Source) AddScenarios(r *audit.Report) {
	for i, f := range r.Findings {
		if sc, ok := s.repeating(*r, f); ok {
			sc.name, sc.seed = f.Subject()+": "+f.Title, &r.Seed
			sc.comment = "Save this in the working directory. It fails for as long as the weakness is there."
			r.Findings[i].Scenario = s.Render(sc, ".")
		}
	}
	for _, d := range r.Dependencies {
		for _, u := range d.Uses {
			for i, point := range u.BreakingPoints {
				if point.Broke != "" {
					u.BreakingPoints[i].Scenario = s.Render(s.breaking(s.subject(d, u), point, r.Seed), ".")
				}
			}
		}
	}
}

func (s Source) repeating(r audit.Report, f audit.Finding) (Scenario, bool) {
	for _, pair := range r.Pairs {
		if f.Dependency == pair.Dependencies[0]+" + "+pair.Dependencies[1] && f.Traffic == pair.Traffic {
			sub, ok := s.find(r, pair.Dependencies[0], pair.Traffic)
			p := sub.faulted(pair.Reaction)
			p.checks = []*check{sub.serves(pair.Reaction)}
			return Scenario{phases: []phase{sub.healthy(), p}}, ok
		}
	}
	if _, known := remedies[f.ID]; !known {
		return s.repeatingEnd(r)
	}
	sub, ok := s.find(r, f.Dependency, f.Traffic)
	if !ok {
		return Scenario{}, false
	}
	for _, gate := range sub.gates([]audit.Finding{f}) {
		last := slices.IndexFunc(gate.phases, func(p phase) bool { return slices.ContainsFunc(p.checks, isGap) })
		if last < 0 {
			continue
		}
		gate.phases = gate.phases[:last+1]
		for i := 1; i <= last; i++ {
			gate.phases[i].checks = slices.DeleteFunc(gate.phases[i].checks, func(c *check) bool { return !c.gap })
		}
		gate.phases[last].untilPass, gate.phases[last].checks[0] = false, &check{text: gate.phases[last].checks[0].text}
		return gate, true
	}
	return Scenario{}, false
}

func isGap(c *check) bool { return c.gap }

// repeatingEnd repeats the last fault of an audit, which the target died of or did not recover from.
func (s Source) repeatingEnd(r audit.Report) (Scenario, bool) {
	for _, step := range slices.Backward(s.History.Audit.Steps) {
		if len(step.Injected) == 0 || step.Purpose == history.StepPrepare {
			continue
		}
		sub, ok := s.find(r, step.Proxy, step.Traffic)
		p := sub.faulted(audit.Reaction{Fault: audit.Fault(step.Fault), Injected: step.Injected})
		i := slices.IndexFunc(s.History.Phases, func(p history.Phase) bool { return p.Name == step.Phase })
		if i >= 0 {
			p.length = max(p.length, seconds(2*(s.History.Phases[i].End-s.History.Phases[i].Start)))
		}
		return Scenario{phases: []phase{sub.healthy(), p, sub.recoveryWithin("recovery", max(sub.recoveryTime(), 10*time.Second))}}, ok
	}
	return Scenario{}, false
}

func (s Source) find(r audit.Report, dependency, traffic string) (subject, bool) {
	u := r.Use(dependency, traffic)
	if u == nil {
		return subject{}, false
	}
	i := slices.IndexFunc(r.Dependencies, func(d audit.Dependency) bool { return d.Name == dependency })
	return s.subject(r.Dependencies[i], *u), true
}
