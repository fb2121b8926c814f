package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/format"
)

// Severity ranks findings.
type Severity string

// The severities, the gravest first.
const (
	High   Severity = "high"
	Medium Severity = "medium"
	Low    Severity = "low"
)

var severities = []Severity{High, Medium, Low}

// AtLeast reports whether s is as grave as other, or graver.
func (s Severity) AtLeast(other Severity) bool {
	return slices.Index(severities, s) <= slices.Index(severities, other)
}

// Finding is a weakness, what shows it and what to do about it.
type Finding struct {
	// ID names its kind, and stays the same from release to release.
	ID         string   `json:"id"`
	Severity   Severity `json:"severity"`
	Dependency string   `json:"dependency"`
	Traffic    string   `json:"traffic,omitempty"`
	Title      string   `json:"title"`
	Evidence   string   `json:"evidence"`
	Fix        string   `json:"fix"`
	// Fault is the one that showed it, if a single one did.
	Fault Fault `json:"fault,omitempty"`
	// Accepted is the reason that the scenario gives for living with it.
	Accepted string `json:"accepted,omitempty"`
	// Scenario fails for as long as the weakness is there. It is empty where no check can show it.
	Scenario string `json:"scenario,omitempty"`
	// Proof points to the records in the audit's history that show it.
	Proof assert.Evidence `json:"-"`
}

// Subject is the dependency and the traffic.
func (f Finding) Subject() string {
	if f.Traffic == "" {
		return f.Dependency
	}
	return f.Dependency + ", " + f.Traffic
}

// The IDs of the findings that no rule about one dependency gives.
const (
	crash       = "crash"
	failsAsPair = "fails_as_pair"
)

// find ranks the weaknesses that the report's measurements show.
func (r Report) find() []Finding {
	var findings []Finding
	for _, rule := range rules {
		for _, d := range r.Dependencies {
			for _, u := range d.Uses {
				if seen := rule.look(d, u); seen.text != "" {
					findings = append(findings, Finding{
						ID: rule.id, Severity: cmp.Or(seen.severity, rule.severity), Dependency: d.Name, Traffic: u.Traffic,
						Title: cmp.Or(seen.title, rule.title), Evidence: seen.text, Fix: rule.fix, Fault: seen.fault, Proof: seen.proof,
					})
				}
			}
		}
	}
	for _, p := range r.Pairs {
		if p.Reaction.Fatal() {
			findings = append(findings, Finding{
				ID: failsAsPair, Severity: Medium, Dependency: p.Dependencies[0] + " + " + p.Dependencies[1], Traffic: p.Traffic,
				Title: "A fallback leans on another dependency", Evidence: "With both down, the user got " + p.Reaction.Outcome() + ".",
				Fix: "Give the fallback a last resort that needs no call.", Proof: p.Reaction.proof,
			})
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return slices.Index(severities, a.Severity) - slices.Index(severities, b.Severity)
	})
	return findings
}

// findCrash reports a service that exited during or after a fault.
func findCrash(h *history.History) []Finding {
	if len(h.Deaths) == 0 || len(h.Faults) == 0 {
		return nil
	}
	death, last := h.Deaths[0], h.Faults[len(h.Faults)-1]
	return []Finding{{
		ID: crash, Severity: High, Dependency: last.Proxy, Title: "A service died",
		Evidence: fmt.Sprintf("%s ended (%s) %s after the start of the fault %s.", death.Service, death.Status, format.Duration(death.At-last.Start), last.Description),
		Fix:      "Handle the failure of this call. Run with --verbose to see the service's output.",
		Proof:    assert.Evidence{Span: history.Span{Start: last.Start, End: death.At}},
	}}
}

// Acceptance is a finding that the owners of a service have chosen to live with.
type Acceptance struct {
	Finding string `yaml:"finding" chaos:"required" doc:"The id of the finding, such as hard_dependency."`
	Proxy   string `yaml:"proxy" chaos:"ref=proxy" doc:"The dependency that it is about. The default is any."`
	Traffic string `yaml:"traffic" chaos:"ref=traffic" doc:"The traffic that it is about. The default is any."`
	Reason  string `yaml:"reason" chaos:"required" doc:"Why it is accepted, which the report shows."`
}

// Validate requires a finding that exists.
func (a Acceptance) Validate() error {
	ids := []string{crash, failsAsPair}
	for _, rule := range rules {
		ids = append(ids, rule.id)
	}
	if !slices.Contains(ids, a.Finding) {
		return fmt.Errorf("there is no finding %q; there are %s", a.Finding, strings.Join(slices.Sorted(slices.Values(ids)), ", "))
	}
	return nil
}

func (a Acceptance) covers(f Finding) bool {
	return a.Finding == f.ID && (a.Proxy == "" || slices.Contains(strings.Split(f.Dependency, " + "), a.Proxy)) &&
		(a.Traffic == "" || a.Traffic == f.Traffic || strings.HasPrefix(f.Traffic, a.Traffic+"."))
}

// accept marks the findings that are accepted, and puts them last.
func (r *Report) accept(accepted []Acceptance) {
	open, known := []Finding{}, []Finding{}
	for _, f := range r.Findings {
		if i := slices.IndexFunc(accepted, func(a Acceptance) bool { return a.covers(f) }); i >= 0 {
			f.Accepted = accepted[i].Reason
			known = append(known, f)
		} else {
			open = append(open, f)
		}
	}
	r.Findings = append(open, known...)
	for _, a := range accepted {
		if r.Ending == history.Completed && !slices.ContainsFunc(known, a.covers) {
			r.Notes = append(r.Notes, fmt.Sprintf("%s%s is accepted, but this audit did not find it.", a.Finding, when(a.Proxy != "", " on %s", a.Proxy)))
		}
	}
}

func when(shown bool, text string, args ...any) string {
	if !shown {
		return ""
	}
	return fmt.Sprintf(text, args...)
}

// value reads an experiment that was not made as one that showed nothing.
func value[T any](experiment *T) T { return *cmp.Or(experiment, new(T)) }
