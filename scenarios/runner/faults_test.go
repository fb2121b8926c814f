package runner_test

import (
	"net/http"
	"testing"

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
