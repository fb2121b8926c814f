package main

import (
	"testing"

	"github.com/chaos/chaos/examples/internal/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

func TestScenarios(t *testing.T) {
	e2e.Require(t, "redis-server")
	e2e.Precompile(t, "examples/interop/redis")
	type vars = map[string]string
	type verdicts = map[string]e2e.Verdict
	for name, c := range map[string]e2e.Case{
		"survives an outage":       {File: "scenario.yaml"},
		"goes down with its cache": {File: "scenario.yaml", Vars: vars{"fallback": "false"}, Want: verdicts{"fallback_renders": e2e.Fail}},
		"ignores its deadline": {
			File: "scenario.yaml", Vars: vars{"context_timeouts": "false"},
			Want: verdicts{"timeout_fires": e2e.Fail, "frozen/fallback_renders": e2e.Fail},
		},
		"counts once": {File: "lost-reply.yaml"},
		"counts twice": {
			File: "lost-reply.yaml", Vars: vars{"retries": "true"},
			Want: verdicts{"responses": e2e.Fail},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e2e.Run(t, c)
		})
	}
}
