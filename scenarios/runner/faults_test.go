package runner_test

import (
	"net/http"
	"testing"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios/runner"
)

func TestCallbackThatBlocksProlongsNoFault(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		guard, length string
		ending        history.Ending
	}{
		"the phase ends":       {"", "2s", history.Completed},
		"a guard is kept away": {"abort_if: [error_rate: 99%]", "10m", history.Aborted},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := load(t, c.guard+`
proxies:
  db: {stub: {status: 200}}
target: ${proxy.db.url}
traffic:
  home: {request: GET /}
phases:
  - {for: 300ms}
  - {for: `+c.length+`, until: pass, faults: [error: 418], expect: [responses: {status: 418, after: 1500ms}]}
`, "")
			h := runner.Run(t.Context(), file, runner.Options{Progress: func(h *history.History) {
				if len(h.Phases) < 2 || !h.Phases[1].Unfinished || len(h.Faults) == 0 || h.Faults[0].End != 0 {
					return
				}
				eventually(t, "the fault is lifted", func() bool {
					response, err := http.Get(h.Values["proxy.db.url"])
					return err != nil || response.Body.Close() == nil && response.StatusCode == http.StatusOK
				})
			}})
			wantEnding(t, h, c.ending)
		})
	}
}

func TestAFaultDoesNotInheritTheHitsOfOneThatReadsAlike(t *testing.T) {
	t.Parallel()
	file := load(t, `
proxies:
  db: {stub: {status: 200}}
target: ${proxy.db.url}
traffic:
  home: {request: GET /, rate: 50/s, headers: {Accept-Encoding: identity}}
phases:
  - {for: 200ms}
  - {name: hit, for: 300ms, faults: [{error: 503, match: {headers: {Accept-Encoding: identity}}}]}
  - {name: missed, for: 300ms, faults: [{error: 503, match: {headers: {Accept-Encoding: typo}}}]}
`, "")
	var missed []string
	for _, result := range assert.Judge(runner.Run(t.Context(), file, runner.Options{}), nil).Results {
		if result.Check == "fault_hits" && result.Verdict == assert.Inconclusive {
			missed = append(missed, result.Phase)
		}
	}
	if len(missed) != 1 || missed[0] != "missed" {
		t.Errorf("the faults of %q are said to have hit nothing", missed)
	}
}
