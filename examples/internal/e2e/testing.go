package e2e

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

// MaxRuns is how often a case is tried on a machine so busy that the runner cannot keep time.
const MaxRuns = 4

// AtOnce is how many scenarios leave the machine half idle. Each takes some 7% of a core, with its target.
var AtOnce = 6 * runtime.GOMAXPROCS(0)

var running = make(chan struct{}, AtOnce)

// Main is a TestMain that lets more parallel tests run than there are cores. [Run] still bounds the scenarios.
func Main(m *testing.M) {
	if err := flag.Set("test.parallel", "256"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// Require skips the test unless the programs are on PATH. With CI=true it fails instead.
func Require(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Missing(t, program+" is not on PATH")
		}
	}
}

// RequirePackages is [InstallPackages] for a test, which is skipped if they cannot be had. With CI=true it fails instead.
func RequirePackages(t testing.TB, folder string) {
	t.Helper()
	Require(t, "node", "npm")
	if err := InstallPackages(folder); err != nil {
		Missing(t, err.Error())
	}
}

// Missing skips the test for want of something that is not installed. With CI=true it fails instead.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s, and CI skips nothing", reason)
	}
	t.Skipf("skipped: %s", reason)
}

// Build is [Compile] for a test.
func Build(t testing.TB, folder string) string {
	t.Helper()
	program, err := Compile(folder)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// Precompile puts a folder's program into the cache of `go run`. Tests call it before t.Parallel, since compilers
// that ran beside the scenarios would starve their targets.
func Precompile(t testing.TB, folder string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", "run", ".", "-h")
	cmd.Dir = filepath.Join(Root(), folder)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", folder, err, output)
	}
}

// Run runs the case, and ends the test unless every verdict and the exit code are right. It tries again only
// when a busy machine left checks undecided, and never after a wrong pass or a wrong failure.
// `go test -artifacts` keeps the reports and histories.
func Run(t testing.TB, c Case) Report {
	t.Helper()
	Build(t, "cmd/chaos")
	running <- struct{}{}
	defer func() { <-running }()

	for run := 1; ; run++ {
		dir, err := os.MkdirTemp(t.ArtifactDir(), "run")
		if err != nil {
			t.Fatal(err)
		}
		report, err := c.Execute(t.Context(), dir)
		if err != nil {
			t.Fatal(err)
		}
		wrong := c.Mismatches(report)
		if run == MaxRuns || !onlyStalled(wrong) {
			c.verify(t, report)
			return report
		}
		t.Logf("run %d of %d is repeated, as the machine was too busy: %v", run, MaxRuns, wrong)
	}
}

// onlyStalled allows for undecided checks beside the stalled one: after a stalled baseline, no other phase runs.
func onlyStalled(wrong []Check) bool {
	return slices.ContainsFunc(wrong, Check.stalled) &&
		!slices.ContainsFunc(wrong, func(c Check) bool { return c.Verdict != Inconclusive })
}

func (c Case) verify(t testing.TB, report Report) {
	t.Helper()
	for _, check := range c.Mismatches(report) {
		t.Errorf("want %s, got %v", c.Wanted(check), check)
	}
	for _, figure := range c.Figures {
		if check := report.Find(figure.Check); check.Measured[figure.Name] != figure.Value {
			t.Errorf("want %s = %v, got %v in %v", figure.Name, figure.Value, check.Measured[figure.Name], check)
		}
	}
	if want := worst(report.Checks); report.Verdict != want || report.ExitCode != exitCodes[want] {
		t.Errorf("verdict %s with exit code %d, want %s with %d", report.Verdict, report.ExitCode, want, exitCodes[want])
	}
	if t.Failed() {
		t.Fatalf("chaos run %s %v, history in %s:\n%s", c.File, c.Vars, report.History, report.Output)
	}
}

func worst(checks []Check) Verdict {
	for _, verdict := range []Verdict{Fail, Inconclusive, Pass} {
		if slices.ContainsFunc(checks, func(c Check) bool { return c.Verdict == verdict }) {
			return verdict
		}
	}
	return Inconclusive
}
