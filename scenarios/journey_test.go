package scenarios_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chaos/chaos/scenarios"
)

func TestRefusesBadJourneys(t *testing.T) {
	testRefusals(t, "target: http://127.0.0.1:8080\n", "\n", []refusal{
		{"traffic: {buy: {steps: [‸{name: a}]}}", "a step needs a request"},
		{"traffic: {buy: {steps: [{name: a, request: /}, {name: ‸a, request: /}]}}", `already a step or traffic named "buy.a"`},
		{"traffic: {buy: {steps: [{request: ‸\"/${var.id}\"}, {request: /, capture: {id: id}}]}}", "captured by step 2 of buy"},
		{"traffic: {buy: {steps: [{request: /}]}}\nphases: [{for: 1s, only_step: ‸buy}]", "buy is no step"},
		{"traffic: {buy: {steps: [{name: pay, request: /}]}}\nphases: [{for: 1s, expect: [responses: {traffic: ‸buy.pai}]}]", "buy.pay"},
	})
}

func TestServicesTakeFilesOfTheirOwn(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"s.yaml":   "services: {app: {command: app, env: {A: own}, env_file: [one.env, two.env], files: {app.conf: {from: app.conf}}}}",
		"one.env":  "\ufeffA=one\r\n# note\r\nexport B=one\r\nC = 'lit ${port.x}' # note\r\n",
		"two.env":  "# old line endings\rB=\"two\"\rDB_PASSWORD=hunter2-hunter2\r",
		"app.conf": "listen ${port.app}; $host\n",
	})
	f, err := scenarios.Load(filepath.Join(dir, "s.yaml"), scenarios.Options{})
	if err != nil {
		t.Fatal(err)
	}
	s := resolve(t, f, map[string]string{"port.app": "12345"})
	equal(t, s.Services[0].Env, map[string]string{"A": "own", "B": "two", "C": "lit ${port.x}", "DB_PASSWORD": "hunter2-hunter2"})
	equal(t, s.Services[0].Files["app.conf"], "listen 12345; $host\n")
	if !slices.Contains(s.Secrets(), "hunter2-hunter2") || strings.Contains(string(f.Source()), "hunter2") {
		t.Errorf("the secrets are %q, and the saved source is %s", s.Secrets(), f.Source())
	}
	if _, err := scenarios.Parse("elsewhere/s.yaml", f.Source(), scenarios.Options{Values: map[string]string{}}); err != nil {
		t.Errorf("a saved run needs the files: %v", err)
	}
}
