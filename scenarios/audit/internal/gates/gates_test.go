package gates

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
)

const audited = `
vars: {mode: plain, api_token: unset}
services:
  shop: {command: ./shop, env: {HOST: "${env.SHOP_HOST}", MODE: "${var.mode}", TOKEN: "${var.api_token}"}}
proxies:
  payments: {stub: {}}
  stock: {stub: {}}
target: http://${env.SHOP_HOST}
traffic:
  work: {request: GET /}
  other: {request: GET /other}
x-good: &good [200, 204]
phases:
  - for: 2s
    expect:
      - log: {service: shop, contains: up}
      - responses: {traffic: other, status: 404}
      - responses: {status: *good, contains: "${env.SHOP_HOST}", p99: 300ms}
`

const mode = "a: ${b} # c"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// setUp gives the stored report the faults that it lacks. In it payments is sound, and stock has no defences.
func setUp(t *testing.T) (Source, audit.Report) {
	t.Helper()
	report := must(audit.Parse("", must(os.ReadFile("../../../../assert/audit/testdata/version1.json"))))
	for _, d := range report.Dependencies {
		for i, r := range d.Uses[0].Reactions {
			effect := "error: 503"
			if r.Fault == audit.Hang {
				effect = "hang: true"
			}
			d.Uses[0].Reactions[i].Injected = []string{"{proxy: " + d.Name + ", " + effect + "}"}
			d.Uses[0].Reactions[i].Unanswered = r.Error != ""
		}
	}
	report.Pairs = nil
	report.Findings = []audit.Finding{
		{ID: "no_timeout", Severity: audit.High, Dependency: "stock", Traffic: "work", Fault: audit.Hang},
		{ID: "hard_dependency", Severity: audit.Medium, Dependency: "stock", Traffic: "work", Fault: audit.Unavailable},
	}
	t.Setenv("SHOP_HOST", "shop.test")
	t.Chdir(t.TempDir())
	if err := os.WriteFile("my shop.yaml", []byte(audited), 0o600); err != nil {
		t.Fatal(err)
	}
	s := Source{History: &history.History{
		Values: map[string]string{"var.mode": mode, "var.api_token": "REDACTED"}, Audit: &history.Audit{Vars: []string{"api_token", "mode"}},
	}}
	s.File = must(scenarios.Load("my shop.yaml", scenarios.Options{Vars: map[string]string{"mode": mode, "api_token": "hunter22"}}))
	s.Scenario = must(s.File.Resolve(nil))
	return s, report
}

func load(t *testing.T, path, text string) *scenarios.Scenario {
	t.Helper()
	file, err := scenarios.Parse(path, []byte(text), scenarios.Options{})
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return must(file.Resolve(nil))
}

func texts(source Source, report audit.Report, dir string) map[string]string {
	all := map[string]string{}
	for _, gate := range source.Gates(report) {
		all[gate.FileName] = source.Render(gate, dir)
	}
	return all
}

func TestGatesLoadFromTheirFolder(t *testing.T) {
	source, report := setUp(t)
	const hostile = "say \"${env.HOME}\", then: {x} # \x1b\n- y"
	report.Dependencies[0].Uses[0].Fallback = &audit.Fallback{Statuses: []int{200}, Contains: hostile}
	report.Findings[0].Evidence = hostile
	dir := filepath.Join("tests", "chaos")
	written := texts(source, report, dir)
	t.Setenv("SHOP_HOST", "other.test")
	for name, text := range written {
		path := filepath.Join(dir, name)
		s := load(t, path, text)
		if shop := s.Services[0]; s.Target != "http://other.test" || shop.Env["MODE"] != mode || shop.Dir != source.Scenario.Dir {
			t.Errorf("%s runs %+v against %s", path, shop, s.Target)
		}
		if strings.Contains(text, "hunter22") || !MayWrite(name, strings.Split(name, "-")[0], nil) {
			t.Errorf("%s holds a secret, or has a name that is not guarded against overwriting", path)
		}
		for _, e := range s.Expectations() {
			if fallback, ok := e.Check.(*assert.FallbackRenders); ok && fallback.Contains[0] != hostile {
				t.Errorf("%s looks for %q", path, fallback.Contains)
			}
		}
		load(t, path, strings.NewReplacer("\n      # - ", "\n      - ", "# expect:", "expect:").Replace(text))
	}
	for name, want := range map[string]string{
		"payments-hangs.yaml": "      - timeout_fires:", "payments-fails.yaml": "      - breaker_opens:", "payments-retries.yaml": "max_attempts: 3",
		"payments-crowded.yaml": "max_concurrent: 7", "stock-hangs.yaml": "# - timeout_fires:", "stock-fails.yaml": "# - responses:",
	} {
		if !strings.Contains(written[name], want) {
			t.Errorf("of %v, %s lacks %q:\n%s", slices.Sorted(maps.Keys(written)), name, want, written[name])
		}
	}
}

func TestEveryFaultHoldsUsersToWhatTheyGot(t *testing.T) {
	source, report := setUp(t)
	written := texts(source, report, ".")
	for _, name := range []string{"payments-hangs.yaml", "payments-fails.yaml", "payments-retries.yaml"} {
		for _, p := range load(t, name, written[name]).Phases {
			limitsWait := slices.ContainsFunc(p.Expect, func(e assert.Expectation) bool {
				responses, ok := e.Check.(*assert.Responses)
				return ok && responses.Max > 0
			})
			if len(p.Faults) > 0 && !limitsWait {
				t.Errorf("%s has no limit on the wait in the phase %s", name, p.Name)
			}
		}
	}
}

func TestLostWorkIsNotLockedIn(t *testing.T) {
	source, report := setUp(t)
	report.Dependencies = report.Dependencies[1:]
	use := &report.Dependencies[0].Uses[0]
	use.Healthy.Background, use.Retries.Attempts = true, 1
	report.Findings = []audit.Finding{{ID: "loses_background_work", Severity: audit.High, Dependency: "stock", Traffic: "work", Fault: audit.Unavailable}}
	written := texts(source, report, ".")
	for name, text := range written {
		if strings.Contains(text, "max_attempts") {
			t.Errorf("%s forbids a retry:\n%s", name, text)
		}
	}
	if text := written["stock-fails.yaml"]; !strings.Contains(text, "# - retries: {proxy: stock, min_attempts: 2}") {
		t.Errorf("no gap asks for a retry:\n%s", text)
	}
}

func TestAFindingsScenarioHasOnlyItsCheck(t *testing.T) {
	source, report := setUp(t)
	source.AddScenarios(&report)
	s := load(t, "finding.yaml", report.Findings[0].Scenario)
	if last := s.Phases[len(s.Phases)-1]; !last.Faults[0].Hang || len(last.Expect) != 1 || assert.Name(last.Expect[0].Check) != "timeout_fires" {
		t.Errorf("got:\n%s", report.Findings[0].Scenario)
	}
}

func TestBreakingPointKeepsTheCheckAsWritten(t *testing.T) {
	source, report := setUp(t)
	point := &report.Dependencies[0].Uses[0].BreakingPoints[0]
	point.Injected = []string{"{proxy: payments, latency: 400ms}"}
	source.AddScenarios(&report)
	if want := `responses: {traffic: work, contains: "${env.SHOP_HOST}", p99: 300ms, status: [200, 204]}`; !strings.Contains(point.Scenario, want) {
		t.Errorf("want %s in:\n%s", want, point.Scenario)
	}
	if s := load(t, "break.yaml", point.Scenario); *s.Seed != report.Seed || s.Phases[1].Faults[0].String() != "latency 400ms" {
		t.Errorf("got:\n%s", point.Scenario)
	}
}
