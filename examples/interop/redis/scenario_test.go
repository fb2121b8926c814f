package main

import (
	"testing"

	"github.com/chaos/chaos/examples/internal/e2e"
)

func TestSurvivesOutage(t *testing.T) {
	t.Parallel()
	e2e.Require(t, "redis-server")
	e2e.Run(t, e2e.Case{File: "scenario.yaml"})
}

func TestIgnoredDeadlineIsCaught(t *testing.T) {
	t.Parallel()
	e2e.Require(t, "redis-server")
	e2e.Run(t, e2e.Case{File: "scenario.yaml", Vars: map[string]string{"context_timeouts": "false"}, Want: map[string]e2e.Verdict{
		"timeout_fires": e2e.Fail, "fallback_renders": e2e.Fail,
	}})
}
