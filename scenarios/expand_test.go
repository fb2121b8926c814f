package scenarios_test

import (
	"testing"

	"github.com/chaos/chaos/scenarios"
)

func TestSubstitutions(t *testing.T) {
	t.Setenv("CHAOS_TEST_SET", "a: [b], ${port.no} # c")
	t.Setenv("CHAOS_TEST_EMPTY", "")
	f := parse(t, `
vars: {base: "http://127.0.0.1:${port.shop}", mode: file, kept: "${var.mode}!", lost: "${env.CHAOS_TEST_UNSET}"}
services:
  shop:
    command: x
    env:
      SET: ${env.CHAOS_TEST_SET}
      DEFAULTS: ${env.CHAOS_TEST_EMPTY:-a} ${env.CHAOS_TEST_UNSET:-${port.db}} ${var.none:-}.
      VARS: ${var.base} ${var.kept}
      OTHERS: $HOME ${HOME} ${x.y} $${port.shop} $$
      RUN: ${proxy.a.b.url} ${alerts.url} ${run.id}
proxies: {a.b: {stub: 200}}
traffic: {a: {request: "${var.base}/${request.id}"}}
`, scenarios.Options{Vars: map[string]string{"mode": "${flag}", "lost": "found"}})
	t.Setenv("CHAOS_TEST_SET", "changed since")

	s := resolve(t, f, map[string]string{"port.shop": "81", "port.db": "82", "proxy.a.b.url": "http://p", "alerts.url": "http://a", "run.id": "r"})
	equal(t, s.Services[0].Env, map[string]string{
		"SET": "a: [b], ${port.no} # c", "DEFAULTS": "a 82 .", "VARS": "http://127.0.0.1:81 ${flag}!",
		"OTHERS": "$HOME ${HOME} ${x.y} ${port.shop} $$", "RUN": "http://p http://a r",
	})
	equal(t, s.Traffic[0].Request.URL, "http://127.0.0.1:81/${request.id}")
	equal(t, f.Ports(), []string{"shop", "db"})
	equal(t, []bool{f.UsesAlerts(), f.UsesTLS()}, []bool{true, false})
	equal(t, f.Values(), map[string]string{
		"env.CHAOS_TEST_SET": "a: [b], ${port.no} # c", "env.CHAOS_TEST_EMPTY": "", "env.CHAOS_TEST_UNSET": "",
		"var.mode": "${flag}", "var.kept": "${flag}!", "var.lost": "found", "var.none": "",
	})
}

func TestSavedValuesWin(t *testing.T) {
	const text = "name: ${env.CHAOS_TEST_A:-default} ${var.b}"
	saved := parse(t, text, scenarios.Options{Vars: map[string]string{"b": "then"}}).Values()
	t.Setenv("CHAOS_TEST_A", "now")
	f := parse(t, text, scenarios.Options{Vars: map[string]string{"b": "now"}, Values: saved})
	equal(t, resolve(t, f, nil).Name, "default then")
}

func TestProxyStandInsHaveTheCallersScheme(t *testing.T) {
	s := load(t, `
vars: {a: "${proxy.a.url}", b: "${proxy.b.url}", c: "${proxy.c.url}", d: "${proxy.d.url}"}
proxies:
  a: {upstream: "https://h"}
  b: {upstream: "h2c://h", tls: true}
  c: {upstream: "${proxy.d.url}"}
  d: {upstream: "tcp://h:1"}
`)
	equal(t, []string{s.Vars["a"][:5], s.Vars["b"][:5], s.Vars["c"][:5], s.Vars["d"][:5]}, []string{"http:", "https", "tcp:/", "tcp:/"})
}

func TestCapturedValues(t *testing.T) {
	f := parse(t, `
target: http://h
setup:
  - {request: /login, capture: {token: t, next: {header: Location}}}
  - {request: "GET ${var.next}"}
traffic: {a: {request: /, headers: {Authorization: "Bearer ${var.token}"}}}
phases: [{for: 1s, expect: [alert_silent]}]
`, scenarios.Options{})
	s := resolve(t, f, map[string]string{"var.token": "abcdef", "var.next": "/home"})
	equal(t, []string{s.Setup[1].Request.URL, s.Traffic[0].Headers["Authorization"]}, []string{"/home", "Bearer abcdef"})
	equal(t, s.Secrets(), []string{"abcdef"})
	equal(t, f.UsesAlerts(), true)
	if _, err := f.Resolve(map[string]string{"var.token": "a\r\nX-Evil: 1"}); err == nil {
		t.Error("a captured value added a header")
	}
}
