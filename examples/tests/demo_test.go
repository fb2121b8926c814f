package tests

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/chaos/chaos/examples/internal/e2e"
)

// runDemo runs the bare binary in an empty folder, with no PATH, and requires that it passes and leaves nothing behind.
// Like [e2e.Run], it tries again if the runner's own lag left a check undecided.
func runDemo(t *testing.T, keys string, args ...string) string {
	t.Helper()
	for run := 1; ; run++ {
		dir := t.TempDir()
		cmd := exec.CommandContext(t.Context(), e2e.Build(t, "cmd/chaos"), append([]string{"demo"}, args...)...)
		cmd.Dir, cmd.Env, cmd.Stdin = dir, []string{"TMPDIR=" + dir}, strings.NewReader(keys)
		output, err := cmd.CombinedOutput()
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
			t.Errorf("left behind: %v (%v)", left, err)
		}
		const failed = 1
		if run < e2e.MaxRuns && cmd.ProcessState.ExitCode() != failed && strings.Contains(string(output), "chaos itself was held up") {
			t.Logf("run %d is repeated, as the machine was too busy:\n%s", run, output)
			continue
		}
		if err != nil {
			t.Fatalf("chaos demo %v: %v\n%s", args, err, output)
		}
		return string(output)
	}
}

func requireLines(t *testing.T, output string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(`(?m)^ *` + pattern).MatchString(output) {
			t.Errorf("no line like %q in:\n%s", pattern, output)
		}
	}
}

func TestTheDefaultDemoPassesStepByStep(t *testing.T) {
	t.Parallel()
	requireLines(t, runDemo(t, "\n\n", "--step"),
		"Press a key for the next phase: outage", "Press a key for the next phase: recovery",
		"PASS timeout_fires", "PASS breaker_opens", "PASS fallback_renders", "PASS alert_fires", "PASS breaker_closes")
}

// The demos run beside each other but apart from the examples, whose start-up can starve a small machine.
func TestEachDemoFailsTheNaiveShopOnItsOwnPoint(t *testing.T) {
	for name, check := range map[string]string{
		"hung-dependency": "timeout_fires recs",
		"retry-storm":     "responses", // after the fault has gone
		"breaker":         "breaker_opens payments",
		"bulkhead":        "responses checkout",
		"double-charge":   "no_duplicate_writes payments",
		"failover":        "fails_over payments to standby",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			requireLines(t, runDemo(t, "", name), "naive +protected$", check+" +FAIL +PASS$", "Why: ")
		})
	}
}
