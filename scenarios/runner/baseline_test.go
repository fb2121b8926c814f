package runner_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios/runner"
)

func TestBrokenBaselineNamesTheUpstreamsAnswers(t *testing.T) {
	t.Parallel()
	const scenario = `
proxies:
  front: {upstream: TARGET, preserve_host: PRESERVE}
target: ${proxy.front.url}
traffic:
  home: {request: GET /}
phases:
  - {for: 300ms, expect: [responses: {status: 200}]}
  - {for: 300ms, faults: [error: 503]}
`
	for name, c := range map[string]struct {
		status               int
		preserve, seen, hint string
	}{
		"a rewritten Host": {403, "false", "The upstream of front answered 403 to", "set `preserve_host: true`"},
		"a preserved Host": {421, "true", "The upstream of front answered 421 to", "remove `preserve_host`"},
		"another error":    {500, "false", "The upstream of front answered 500 to", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			upstream := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(c.status) })
			h := runner.Run(t.Context(), load(t, strings.Replace(scenario, "PRESERVE", c.preserve, 1), upstream), runner.Options{})
			wantEnding(t, h, history.BaselineBroken, c.seen, c.hint)
			if c.hint == "" && strings.Contains(h.Reason, "preserve_host") {
				t.Errorf("the reason blames Host: %s", h.Reason)
			}
		})
	}
}
