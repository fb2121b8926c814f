package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/chaos/chaos/examples/internal/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

type verdicts = map[string]e2e.Verdict

// naiveVerdicts lists, for each scenario, the checks that the naive shop must not pass.
var naiveVerdicts = map[string]verdicts{
	"stale-catalog.yaml":          {"fallback_renders": e2e.Fail},
	"hidden-recommendations.yaml": {"timeout_fires": e2e.Fail, "cancels": e2e.Fail, "breaker_opens": e2e.Fail, "fallback_renders": e2e.Fail},
	"queued-payouts.yaml":         {"fallback_renders": e2e.Fail},
	"honest-error.yaml": {
		"timeout_fires": e2e.Fail, "deadline_propagates": e2e.Fail, "breaker_opens": e2e.Fail, "fallback_renders": e2e.Fail,
		"metric": e2e.Fail, "breaker_probes": e2e.Any, "breaker_closes": e2e.Any,
	},
	"retried-charge.yaml":   {"one lost reply/responses": e2e.Fail},
	"slow-reporting.yaml":   {"bulkhead_holds": e2e.Fail, "slow reports/responses": e2e.Fail},
	"catalog-failover.yaml": {"fails_over": e2e.Fail},
	"hedged-catalog.yaml":   {"slow answers/responses": e2e.Fail},
	"load-shedding.yaml":    {"bulkhead_holds": e2e.Fail, "rush/responses": e2e.Fail},
}

func TestEveryScenarioPassesProtectedAndFailsNaive(t *testing.T) {
	e2e.Precompile(t, "examples/shop")
	files, err := filepath.Glob("scenarios/[^_]*.yaml")
	if err != nil || len(files) != len(naiveVerdicts) {
		t.Fatalf("found scenarios %v (%v), but there are verdicts for %d", files, err, len(naiveVerdicts))
	}
	for _, file := range files {
		for naive, want := range map[bool]verdicts{false: nil, true: naiveVerdicts[filepath.Base(file)]} {
			t.Run(fmt.Sprintf("%s,naive=%t", filepath.Base(file), naive), func(t *testing.T) {
				t.Parallel()
				e2e.Run(t, e2e.Case{File: file, Vars: map[string]string{"naive": strconv.FormatBool(naive)}, Want: want})
			})
		}
	}
}
