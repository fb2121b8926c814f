package scenarios_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/chaos/chaos/scenarios"
)

const withSecrets = `# token: s3cret-comment
x-unused: {password: s3cret-anchor}
vars: {plain: s3cret-var, token_ttl: 30min}
services:
  postgres:
    command: run --password=s3cret-flag ${env.PWD}
    env:
      POSTGRES_PASSWORD: postgres
      DB: postgres://app:s3cret%2Durl@${proxy.postgres.addr}/db
      API_KEY: ${env.CHAOS_TEST_UNSET:-s3cret-default}
      AUTH_URL: http://auth.test/login
    files:
      a.yml: |
        user: app
        client_secret: s3cret-file
proxies:
  postgres: {remote: {urls: "http://h", token: s3cret-remote}}
  stub: {stub: {json: {token: made-up}}}
target: http://h
traffic:
  a:
    request: /a?page=1234&access_token=s3cret-query
    headers: {Authorization: "Bearer ${env.CHAOS_TEST_A}", X-Api-Key: "${var.plain}", Cookie: sid=s3cret-cookie, Idempotency-Key: order-1}
    json: {user: ada-l, password: s3cret-json, max_tokens: 1000, key: colour}
phases:
  - for: ${var.token_ttl}
    faults: {proxy: postgres, hang: true}
    expect: [{responses: {json: {token: made-up}}}]
`

func TestSecrets(t *testing.T) {
	t.Setenv("CHAOS_TEST_A", "s3cret-env")
	t.Setenv("PWD", "/somewhere")
	equal(t, slices.Sorted(slices.Values(load(t, withSecrets).Secrets())), strings.Fields(`postgres s3cret%2Durl s3cret-cookie
		s3cret-default s3cret-env s3cret-file s3cret-flag s3cret-json s3cret-query s3cret-remote s3cret-url s3cret-var sid=s3cret-cookie`))
}

func TestSourceHasNoSecretsAndLoads(t *testing.T) {
	t.Setenv("CHAOS_TEST_A", "s3cret-env")
	t.Setenv("PWD", "/somewhere")
	escaped := strings.Replace(withSecrets, "token: s3cret-remote", `token: "s3cret\x2Dremote"`, 1)
	for text, keepsLines := range map[string]bool{withSecrets: true, escaped: false} {
		source := string(parse(t, text, scenarios.Options{}).Source())
		if strings.Contains(source, "s3cret") || strings.Contains(source, "PASSWORD: postgres") || !strings.Contains(source, "${env.CHAOS_TEST_A}") {
			t.Errorf("the source is:\n%s", source)
		}
		got, want := load(t, source).Expectations()[0], load(t, text).Expectations()[0]
		equal(t, got.Check, want.Check)
		if keepsLines {
			equal(t, got.Line, want.Line)
		}
	}
	equal(t, string(parse(t, clean, scenarios.Options{}).Source()), clean)
}

func TestProblemsShowNoSecrets(t *testing.T) {
	t.Setenv("CHAOS_TEST_TOKEN", `s3cret"quoted`)
	t.Setenv("CHAOS_TEST_URL", "ftp://app:s3cret@h/?api_key=s3cret2")
	for _, text := range []string{
		"warmup: ${env.CHAOS_TEST_TOKEN}",
		"target: ${env.CHAOS_TEST_URL}",
		"traffic: {a: {request: '${env.CHAOS_TEST_URL}'}}",
		"traffic: {a: {observe: '${env.CHAOS_TEST_TOKEN}'}}",
		"traffic: {a: {hedaers: {Authorization: Bearer s3cret}}}",
		"traffic: {a: {headers: {Authorization: Basic s3cret, A: ${env.A}}}}",
	} {
		if _, err := scenarios.Parse("s.yaml", []byte(text), scenarios.Options{}); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s gave: %v", text, err)
		}
	}
}
