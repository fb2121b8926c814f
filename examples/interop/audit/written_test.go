package main

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/chaos/chaos/examples/internal/e2e"
)

func TestWrittenScenariosHoldTheTargetToWhatWasSeen(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := subject{
		vars:     target(t, "-library gobreaker -timeout 500ms -attempts 2 -backoff 100ms -threshold 5 -cooldown 1s -limit 6 -fallback"),
		settings: settings{timeout: 500 * time.Millisecond, cooldown: time.Second, attempts: 2, threshold: 5, probes: 1, limit: 6},
	}
	r := mustAudit(t, 0, dir, targetFile(), s.vars, "--write", "written", skipDetails, "--skip=throttling,not_found,resets,duplicate_writes")
	s.mustBeRecovered(t, r)
	if len(r.Findings) > 0 {
		t.Errorf("found %v in a sound target", r.findings())
	}

	for _, c := range []struct{ kind, flags, fails string }{
		{"hangs", "", ""}, {"fails", "", ""}, {"retries", "", ""}, {"crowded", "", ""},
		{"hangs", "-timeout 0", "timeout_fires"},
		{"fails", "-threshold 0", "breaker_opens"},
		{"fails", "-fallback=false", "fallback_renders"},
		{"retries", "-attempts 3 -backoff 10ms", "retries"},
		{"crowded", "-limit 0", "bulkhead_holds"},
	} {
		t.Run(c.kind+c.flags, func(t *testing.T) {
			t.Parallel()
			run := e2e.Case{File: filepath.Join(dir, "written", "dependency-"+c.kind+".yaml"), Vars: map[string]string{"flags": c.flags}}
			if c.fails != "" {
				run.Want = map[string]e2e.Verdict{"cancels": e2e.Any, "fallback_renders": e2e.Any, "recovers": e2e.Any, "responses": e2e.Any}
				run.Want[c.fails] = e2e.Fail
			}
			e2e.Run(t, run)
		})
	}
}
