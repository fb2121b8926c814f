package lockin

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/cmd/chaos/internal/audit"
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

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func setUp(t *testing.T) (Source, audit.Report) {
	t.Helper()
	report := must(audit.Parse("", must(os.ReadFile("../testdata/version1.json"))))
	t.Setenv("SHOP_HOST", "shop.test")
	t.Chdir(t.TempDir())
	if err := os.WriteFile("my shop.yaml", []byte(audited), 0o600); err != nil {
		t.Fatal(err)
	}
	s := Source{Vars: map[string]string{"mode": "a: ${b} # c", "api_token": "hunter22"}}
	s.File = must(scenarios.Load("my shop.yaml", scenarios.Options{Vars: s.Vars}))
	s.Scenario = must(s.File.Resolve(nil))
	return s, report
}

func checksOf(s *scenarios.Scenario) (names []string) {
	for _, e := range s.Phases[1].Expect {
		names = append(names, assert.Name(e.Check))
	}
	return names
}

func TestWrittenScenariosLoadFromTheirFolder(t *testing.T) {
	source, report := setUp(t)
	const hostile = "say \"${env.HOME}\", then: {x} # \x1b\n- y"
	report.Dependencies[0].Uses[0].Fallback = &audit.Fallback{Statuses: []int{200}, Contains: hostile}
	report.Dependencies[1].Uses[0].Reactions[1].Body = hostile
	dir := filepath.Join("tests", "chaos")
	if err := source.Check(dir, nil, false); err != nil {
		t.Fatal(err)
	}
	want := map[string][]string{
		"payments-hangs.yaml": {"timeout_fires", "cancels", "fallback_renders"}, "payments-fails.yaml": {"breaker_opens", "fallback_renders"},
		"payments-retries.yaml": {"retries"}, "payments-crowded.yaml": {"bulkhead_holds"},
		"stock-hangs.yaml": nil, "stock-fails.yaml": nil, "stock-retries.yaml": {"retries"},
	}
	paths := must(source.Write(dir, report))
	if len(paths) != len(want) {
		t.Errorf("wrote %v", paths)
	}
	t.Setenv("SHOP_HOST", "other.test")
	for _, path := range paths {
		text, s := string(must(os.ReadFile(path))), must(must(scenarios.Load(path, scenarios.Options{})).Resolve(nil))
		checks := want[filepath.Base(path)]
		switch shop := s.Services[0]; {
		case !slices.Equal(checksOf(s), checks), checks == nil && strings.Count(text, "# Gap: ") < 2:
			t.Errorf("%s has the checks %v, want %v:\n%s", path, checksOf(s), checks, text)
		case s.Target != "http://other.test", shop.Env["MODE"] != source.Vars["mode"], shop.Dir != source.Scenario.Dir:
			t.Errorf("%s runs %+v against %s", path, shop, s.Target)
		case strings.Contains(text, "hunter22"):
			t.Errorf("%s holds a secret", path)
		}
		for _, e := range s.Expectations() {
			if fallback, ok := e.Check.(*assert.FallbackRenders); ok && fallback.Contains[0] != hostile {
				t.Errorf("%s looks for %q", path, fallback.Contains)
			}
		}
		if _, err := scenarios.Parse(path, []byte(strings.NewReplacer("# - ", "- ", "# expect:", "expect:").Replace(text)), scenarios.Options{}); err != nil {
			t.Errorf("with its gaps uncommented: %v", err)
		}
	}

	if err := source.Check(dir, nil, false); err == nil || !strings.Contains(err.Error(), "--force") {
		t.Errorf("a second audit would overwrite them: %v", err)
	}
	if err := source.Check(dir, nil, true); err != nil {
		t.Error(err)
	}
}

func TestBreakingPointKeepsTheCheckAsWritten(t *testing.T) {
	source, report := setUp(t)
	source.AddScenarios(report)
	text := report.Dependencies[0].Uses[0].BreakingPoints[0].Scenario
	if want := `responses: {traffic: work, contains: "${env.SHOP_HOST}", p99: 300ms, status: [200, 204]}`; !strings.Contains(text, want) {
		t.Errorf("want %s in:\n%s", want, text)
	}
	s := must(must(scenarios.Parse("break.yaml", []byte(text), scenarios.Options{})).Resolve(nil))
	if fault := s.Phases[1].Faults[0]; *s.Seed != report.Seed || fault.Proxy != "payments" || fault.String() != "latency 400ms" {
		t.Errorf("got:\n%s", text)
	}
}

func TestNoRetriesCheckThatCouldNotFail(t *testing.T) {
	source, report := setUp(t)
	report.Dependencies = report.Dependencies[:1]
	use := &report.Dependencies[0].Uses[0]
	use.Retries.Attempts = use.Breaker.Threshold
	if paths := must(source.Write(".", report)); len(paths) != 3 || slices.Contains(paths, "payments-retries.yaml") {
		t.Errorf("wrote %v", paths)
	}
}
