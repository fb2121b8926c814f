package main

import (
	"testing"

	"github.com/chaos/chaos/examples/internal/e2e"
)

func TestSurvivesBackend(t *testing.T) {
	t.Parallel()
	e2e.Run(t, e2e.Case{File: "scenario.yaml"})
}

func TestMissingTimeoutIsCaught(t *testing.T) {
	t.Parallel()
	e2e.Run(t, e2e.Case{File: "scenario.yaml", Vars: map[string]string{"timeout": "1h"}, Want: map[string]e2e.Verdict{
		"deadline_propagates": e2e.Fail, "timeout_fires": e2e.Fail, "cancels": e2e.Fail,
	}})
}
