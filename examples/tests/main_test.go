// Package tests runs the examples that need no Go module of their own: as they are, and broken as their comments say.
package tests

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/chaos/chaos/examples/internal/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

type verdicts = map[string]e2e.Verdict

// variant runs an example in a subtest, with a NAME=VALUE variable or, for "as is", with none.
func variant(t *testing.T, example, change string, want verdicts, inspect ...func(*testing.T, e2e.Report)) {
	t.Run(change, func(t *testing.T) {
		t.Parallel()
		c := e2e.Case{File: filepath.Join("..", example, "scenario.yaml"), Want: want}
		if name, value, ok := strings.Cut(change, "="); ok {
			c.Vars = map[string]string{name: value}
		}
		report := e2e.Run(t, c)
		for _, look := range inspect {
			look(t, report)
		}
	})
}

func says(check, text string) func(*testing.T, e2e.Report) {
	return func(t *testing.T, report e2e.Report) {
		if found := report.Find(check); !strings.Contains(found.Message, text) {
			t.Errorf("want %q in the message of %s, got %v", text, check, found)
		}
	}
}

func measures(check, figure string, least, most float64) func(*testing.T, e2e.Report) {
	return func(t *testing.T, report e2e.Report) {
		measured := report.Find(check).Measured
		if value, ok := measured[figure]; !ok || value < least || value > most {
			t.Errorf("want %s of %s from %v to %v, got %v", figure, check, least, most, measured)
		}
	}
}
