package scenarios_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chaos/chaos/scenarios"
)

func TestExtends(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"shared set-up/_base.yml": `
vars: {rate: 5/s, zip: 01234}
services:
  db: {command: ./db}
  shop: {command: ./shop, env: {A: base, B: base, C: base}}
proxies: {pay: {upstream: "https://h", upstream_tls: {ca: ca.pem}}}
traffic: {a: {request: "http://h", rate: "${var.rate}", json: {n: 1, s: "1", none: null}}}
setup: [{command: ./seed}]
phases: [{name: old, for: 1s}]`,
		"tests/_more.yaml": "services: {shop: {env: {B: more, C: more}}}",
		"tests/s.yaml": `
extends: [../shared set-up/_base.yml, _more.yaml]
vars: {rate: 7/s}
services:
  extra: {command: ./extra}
  shop: {env: {C: own}}
phases: [{name: new, for: 1s}]`,
	})
	f, err := scenarios.Load(filepath.Join(dir, "tests", "s.yaml"), scenarios.Options{})
	if err != nil {
		t.Fatal(err)
	}
	s, shared := resolve(t, f, nil), filepath.Join(dir, "shared set-up")
	equal(t,
		[]string{s.Services[1].Dir, s.Services[2].Dir, s.Setup[0].Dir, s.Proxies[0].UpstreamTLS.CA},
		[]string{shared, filepath.Join(dir, "tests"), shared, filepath.Join(shared, "ca.pem")})
	for _, s := range []*scenarios.Scenario{s, load(t, string(f.Source()))} {
		equal(t, []string{s.Services[0].Name, s.Services[1].Name, s.Services[2].Name}, []string{"db", "shop", "extra"})
		equal(t, s.Services[1].Env, map[string]string{"A": "base", "B": "more", "C": "own"})
		equal(t, fmt.Sprintf("%v %s %s", s.Traffic[0].Rate, s.Traffic[0].JSON, s.Vars["zip"]), `7/s {"n":1,"s":"1","none":null} 01234`)
		equal(t, fmt.Sprint(len(s.Phases), " ", s.Phases[0].Name), "1 new")
	}
}

func TestExtendsProblems(t *testing.T) {
	files := map[string]string{
		"a.yaml": "extends: b.yaml", "b.yaml": "extends: ./a.yaml",
		"lost.yaml": "extends: nowhere.yaml", "folder.yaml": "extends: .",
		"child.yaml": "extends: typo.yaml", "typo.yaml": "\nnaem: a",
		"wide.yaml": "extends: [" + strings.Repeat("deep20.yaml, ", 40) + "]", "deep20.yaml": "name: a",
	}
	for i := range 20 {
		files[fmt.Sprintf("deep%d.yaml", i)] = fmt.Sprintf("extends: deep%d.yaml", i+1)
	}
	t.Chdir(writeFiles(t, files))
	for name, want := range map[string]string{
		"a.yaml":      "b.yaml:1:10: extends: the files form a cycle: a.yaml extends b.yaml extends a.yaml",
		"lost.yaml":   "lost.yaml:1:10: extends: cannot read nowhere.yaml",
		"folder.yaml": "folder.yaml:1:10: extends: cannot read .",
		"child.yaml":  `typo.yaml:2:1: unknown key "naem"`,
		"deep0.yaml":  "deep16.yaml:1:10: extends: this passes the limit of 16 levels",
		"wide.yaml":   "or 32 files",
	} {
		if _, err := scenarios.Load(name, scenarios.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}
}
