package runner_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/scenarios/runner"
)

func TestLastPhaseIsNotCutShortWhileTheTargetFails(t *testing.T) {
	t.Parallel()
	// At 50 a second, the failures outlast the second that the check takes to pass.
	var requests atomic.Int32
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/slow-starter" && requests.Add(1) <= 120 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer target.Close()
	file := load(t, `
target: TARGET
traffic: {home: {request: GET /}, other: {request: GET /slow-starter, rate: 50/s}}
phases: [{name: last, for: 1m, until: pass, expect: [{responses: {traffic: home, status: 200}}]}]
`, target.URL)
	h := runner.Run(t.Context(), file, runner.Options{})
	results := assert.Judge(h, nil).Results
	if h.Phases[0].Settled == 0 || slices.ContainsFunc(results, func(r assert.Result) bool { return r.Check == "recovery" }) {
		t.Errorf("after %d requests: %+v", requests.Load(), results)
	}
}
