package scenarios_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/chaos/chaos/scenarios"
)

func TestOnlyWhatIsPlainlyNoScenarioIsForeign(t *testing.T) {
	for text, want := range map[string]bool{
		"openapi: 3.0.0\ncomponents:\n  traffic: {}\n":                      true,
		"\ufeffservices:\r\n  web:\r\n    image: shop\r\n":                  true,
		"{{- if .Values.on }}\napiVersion: v1\nkind: Service\n{{- end }}\n": true,
		"global:\n  scrape_interval: 1s\n":                                  true,
		"- hosts: all\n  tasks: []\n":                                       true,
		"name: CI\non: push\njobs:\n  test: {}\n":                           true,
		"packages:\n" + strings.Repeat("  left-pad: 1.0\n", 100_000):        true,
		prelude:                                 false,
		"":                                      false,
		"namme: Bad\n":                          false,
		"extend: _base.yaml\nowner: me\n":       false,
		"title: Outage\nphase:\n  - for: 1s\n":  false,
		"scenario:\n  phases:\n    - for: 1s\n": false,
		"- for: 1s\n  faults: [hang]\n":         false,
		"services:\n  web:\n    image: shop\nphases:\n  - for: 1s\n":            false,
		"{\"name\": \"One line\", \"phases\": [{\"for\": \"1s\"}], \"a\": 1}\n": false,
	} {
		dir := writeFiles(t, map[string]string{"a.yaml": text})
		if got := scenarios.IsForeign(filepath.Join(dir, "a.yaml")); got != want {
			t.Errorf("got %v for %.80q", got, text)
		}
	}
}
