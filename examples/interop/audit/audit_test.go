package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/chaos/chaos/examples/internal/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

// busyTolerance is for a machine that runs other tests too. The command's table holds the audit to 10%.
const busyTolerance = 0.4

// skipDetails leaves out the experiments that only BenchmarkShop and the real programs are looked at for.
const skipDetails = "--skip=refusals,latency,body,connect,dead_connections,retry_after"

func target(t testing.TB, flags string) map[string]string {
	return map[string]string{"program": e2e.Build(t, "examples/interop/matrix/target"), "settings": flags}
}

func mustAudit(t testing.TB, exitCode int, dir, file string, vars map[string]string, args ...string) report {
	t.Helper()
	r, err := audit(t.Context(), dir, file, vars, args...)
	if err != nil {
		t.Fatal(err)
	}
	t.Log(r.output)
	if r.exitCode != exitCode {
		t.Fatalf("exit code %d, want %d", r.exitCode, exitCode)
	}
	return r
}

func (r report) findings() (ids []string) {
	for _, f := range r.Findings {
		ids = append(ids, f.ID)
	}
	return ids
}

func (r report) mustFind(t testing.TB, ids ...string) {
	t.Helper()
	for _, id := range ids {
		if !slices.Contains(r.findings(), id) {
			t.Errorf("found %v, and not %s", r.findings(), id)
		}
	}
}

func (s subject) mustBeRecovered(t *testing.T, r report) {
	t.Helper()
	if misses := s.misses(r.measured(), busyTolerance); misses != nil {
		t.Errorf("missed %v: configured %+v, measured %+v", misses, s.settings, r.measured())
	}
}

func TestDrawnSettingsAreRecovered(t *testing.T) {
	t.Parallel()
	s := draw(rand.New(rand.NewPCG(4, 0)), "failsafe", e2e.Build(t, "examples/interop/matrix/target"))
	s.mustBeRecovered(t, mustAudit(t, 0, "", s.file, s.vars, skipDetails, "--skip=throttling"))
}

func TestOpossum(t *testing.T) {
	t.Parallel()
	e2e.RequirePackages(t, "examples/node-opossum")
	s := opossum()
	r := mustAudit(t, 0, "", s.file, nil, skipDetails)
	s.threshold = r.measured().threshold // It goes by rate, and two openings may agree by chance.
	s.mustBeRecovered(t, r)
	r.mustFind(t, "breaker_counts_404")
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestANaiveTargetAndItsBreakingPoints(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	file := write(t, dir, "naive.yaml", fmt.Sprintf(`
extends: %q
traffic:
  work: {request: POST /work, rate: 50/s, timeout: 1500ms}
phases:
  - for: 1s
    expect: [{responses: {status: 200, p50: 600ms}}]
`, targetFile()))
	r := mustAudit(t, 0, dir, file, target(t, "-library gobreaker -attempts 3 -bug ignore-retry-after"), skipDetails, "--search", "--seed", "7")
	r.mustFind(t, "no_timeout", "duplicate_writes", "hard_dependency", "retry_storm", "ignores_retry_after", "no_limit")
	if got, want := r.measured(), (settings{attempts: 3}); got != want {
		t.Errorf("measured %+v, want %+v", got, want)
	}

	points := r.Dependencies[0].Traffic[0].BreakingPoints
	if len(points) != 2 {
		t.Fatalf("breaking points: %+v", points)
	}
	if points[0].Inconclusive == "" { // A stall of the runner ends a search early, and the report says so.
		if held, err := time.ParseDuration(points[0].Held); err != nil || held < 400*time.Millisecond || held >= 600*time.Millisecond {
			t.Errorf("a p50 of 600ms held up to a latency of %q", points[0].Held)
		}
	}
	if points[1].Broke == "100%" && points[1].Inconclusive == "" {
		t.Errorf("three attempts were seen to hide an error rate of %s", points[1].Held)
	}
	e2e.Run(t, e2e.Case{File: write(t, dir, "break.yaml", points[0].Scenario), Want: map[string]e2e.Verdict{"breaking point/responses": e2e.Fail}})
}

func TestPairsFindAFallbackThatLeansOnAnotherDependency(t *testing.T) {
	t.Parallel()
	e2e.Require(t, "node")
	r := mustAudit(t, 0, "", filepath.Join("testdata", "pair.yaml"), nil, skipDetails, "--pairs", "--burst", "0")
	var pairs []string
	for _, f := range r.Findings {
		if f.ID == "fails_as_pair" {
			pairs = append(pairs, f.Dependency)
		}
	}
	if !slices.Equal(pairs, []string{"prices + cache"}) || len(r.Pairs) != 2 {
		t.Errorf("of the pairs %v, %v failed; want two, and only prices + cache to fail", r.Pairs, pairs)
	}
	var uses []string
	for _, d := range r.Dependencies {
		for _, u := range d.Traffic {
			uses = append(uses, u.Name+" calls "+d.Name)
		}
	}
	if want := []string{"product calls prices", "product calls reviews"}; !slices.Equal(uses, want) {
		t.Errorf("got %q, want %q", uses, want)
	}
}

func TestPooledTCP(t *testing.T) {
	t.Parallel()
	e2e.Require(t, "redis-server")
	r := mustAudit(t, 0, "", filepath.Join(e2e.Root(), "examples", "interop", "redis", "scenario.yaml"), nil, skipDetails)
	if got := r.measured(); deviation(300*time.Millisecond, got.timeout) > busyTolerance || slices.Contains(r.findings(), "hard_dependency") {
		t.Errorf("measured %+v and found %v; want a soft dependency with a timeout of 300ms", got, r.findings())
	}
}

func TestACrashIsAFinding(t *testing.T) {
	t.Parallel()
	mustAudit(t, 1, "", targetFile(), target(t, "-timeout 500ms -bug crash")).mustFind(t, "crash")
}

func TestAnInterruptedAuditClaimsNothing(t *testing.T) {
	t.Parallel()
	e2e.Build(t, "cmd/chaos")
	dir := t.TempDir()
	file := write(t, dir, "slow.yaml", fmt.Sprintf("extends: %q\ntraffic: {work: {timeout: 1h}}\n", targetFile()))
	vars := target(t, "-library gobreaker")
	// Without any timeout the first experiment never ends, so it does not matter when the signal comes.
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	r, err := audit(ctx, dir, file, vars, "--write", "written")
	written, _ := os.ReadDir(filepath.Join(dir, "written"))
	if err != nil || r.exitCode != 130 || r.Ending != "interrupted" || r.measured() != (settings{}) || len(r.Findings)+len(written) > 0 {
		t.Errorf("%v: exit code %d, %d files written:\n%s", err, r.exitCode, len(written), r.output)
	}
}
