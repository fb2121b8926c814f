package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/examples/internal/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

// TestAFewPrograms is the benchmark with only the quick experiments, and some changes that their gates catch.
func TestAFewPrograms(t *testing.T) {
	slow := []string{"failover", "duplicate_writes", "breaker", "throttling", "resets", "refusals", "latency", "body", "connect", "dead_connections", "concurrency", "retry_after"}
	for name, test := range map[string]struct {
		needs         string
		skip, changes []string
	}{
		"haproxy": {"haproxy", nil, []string{"a long timeout", "five attempts", "retries on 404"}},
		"jdk":     {"javac", []string{"not_found"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			e2e.Require(t, test.needs)
			e2e.Build(t, "cmd/chaos")
			t.Parallel()
			p, err := loadProgram(name)
			if err != nil {
				t.Fatal(err)
			}
			// Without the failover experiment, the replicas only ever fail together.
			p.Truth["dependence"] = alternatives{"hard"}
			p.Findings, p.MayFind = []string{"hard_dependency"}, slices.Concat(p.Findings, p.MayFind)
			p.Changes = slices.DeleteFunc(p.Changes, func(c change) bool { return !slices.Contains(test.changes, c.Name) })
			if len(p.Changes) != len(test.changes) {
				t.Fatalf("%s.yaml lacks one of the changes %q", name, test.changes)
			}
			b := bench{dir: t.ArtifactDir(), slots: make(chan struct{}, e2e.AtOnce/2), skip: slices.Concat(slow, test.skip)}
			r, err := b.try(t.Context(), p)
			if err != nil {
				t.Fatal(err)
			}
			for _, problem := range r.problems() {
				t.Error(problem)
			}
		})
	}
}

func TestEveryChangeApplies(t *testing.T) {
	if _, err := loadPrograms(); err != nil {
		t.Fatal(err)
	}
}

func TestFalseStatementsAreNoticed(t *testing.T) {
	p, err := loadProgram("jdk")
	if err != nil {
		t.Fatal(err)
	}
	for use, want := range map[string]string{
		`"timeout": {"seen": true, "after_ms": 520, "released": true}`:                   "",
		`"timeout": {"seen": true, "after_ms": 900, "released": true}`:                   `timeout: it says "900ms"`,
		`"retries": {"attempts": 3}`:                                                     `attempts: it says "3"`,
		`"concurrency": {"seen": true, "calls": 5}`:                                      `limit: it says "5"`,
		`"reactions": [{"fault": "404", "requests": 1, "status": 200, "changed": true}]`: `on 404: it says "200"`,
		`"reactions": [{"fault": "conflict", "requests": 1}]`:                            `on conflict: it says`,
	} {
		report, err := audit.Parse("audit.json", []byte(`{"version": 1, "kind": "audit", "ending": "completed",
			"dependencies": [{"name": "payments", "traffic": [{"name": "checkout", `+use+`}]}]}`))
		if err != nil {
			t.Fatal(err)
		}
		c := p.compare(report)
		if got := strings.Join(c.wrong, "\n"); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("for %s, the false statements are %q, want %q", use, got, want)
		}
		if !slices.Contains(c.missing, "no_breaker") {
			t.Errorf("for %s, only %q are missed", use, c.missing)
		}
	}
}
