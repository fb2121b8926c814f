package main

import (
	"testing"

	"github.com/chaos/chaos/examples/internal/e2e"
)

func TestSurvivesOutage(t *testing.T) {
	t.Parallel()
	e2e.Require(t, "pg_isready")
	e2e.Run(t, e2e.Case{File: "scenario.yaml"})
}

func TestMissingTimeoutIsCaught(t *testing.T) {
	t.Parallel()
	e2e.Require(t, "pg_isready")
	e2e.Run(t, e2e.Case{File: "scenario.yaml", Vars: map[string]string{"timeout": "1h"}, Want: map[string]e2e.Verdict{
		"frozen/responses": e2e.Fail, "frozen/fallback_renders": e2e.Fail,
	}})
}
