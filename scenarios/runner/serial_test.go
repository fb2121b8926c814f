package runner_test

import (
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios/runner"
)

const overlappingRetries = `
proxies:
  db: {stub: {status: 200}}
target: TARGET
traffic:
  home: {request: GET /, rate: 100/s, headers: {X-Db: "${proxy.db.url}"}}
phases:
  - {name: healthy, for: 500ms}
  - name: outage
    for: 700ms
    faults: [error: 503]
    actions: []
    expect: [retries: {max_attempts: 3, backoff: true}]
  - {name: after, for: 100ms}
`

// retrier tries its call three times, and serves a third of its requests from a cache.
type retrier struct {
	forwardsID bool
	// tripped stands for a breaker that opens as the outage ends, and answers its next skipped requests with a fallback.
	failed, tripped atomic.Bool
	skipped         atomic.Int32
	requests        atomic.Int32
}

func (r *retrier) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	time.Sleep(rand.N(20 * time.Millisecond))
	if r.requests.Add(1)%3 == 0 || r.tripped.Load() && r.skipped.Add(-1) >= 0 {
		return
	}
	call, _ := http.NewRequest(http.MethodGet, request.Header.Get("X-Db"), nil)
	if r.forwardsID {
		call.Header.Set("X-Request-Id", request.Header.Get("X-Request-Id"))
	}
	for attempt := range 3 {
		time.Sleep(time.Duration(attempt) * 30 * time.Millisecond)
		response, err := http.DefaultClient.Do(call)
		if err != nil {
			return
		}
		response.Body.Close()
		if response.StatusCode == http.StatusOK {
			r.tripped.Store(r.failed.Load())
			return
		}
		r.failed.Store(true)
	}
}

func TestPhaseIsRepeatedWithOneRequestAtATime(t *testing.T) {
	t.Parallel()
	target := &retrier{}
	target.skipped.Store(30)
	h := runner.Run(t.Context(), load(t, overlappingRetries, serve(t, target.ServeHTTP)), runner.Options{})
	wantEnding(t, h, history.Completed)
	if len(h.Phases) != 3 || len(h.SerialRuns) != 1 || h.SerialRuns[0].Phase != "outage" || h.SerialRuns[0].Skipped != "" {
		t.Fatalf("phases %+v, serial runs %+v", h.Phases, h.SerialRuns)
	}
	run := h.SerialRuns[0]
	if fault := h.Faults[len(h.Faults)-1]; fault.Phase != run.Name || fault.Start < run.Healthy.End || fault.End < run.Faulted.End {
		t.Errorf("the fault %+v is not that of %+v", fault, run)
	}
	var lastEnd history.Time
	faulted := 0
	for _, request := range h.Requests {
		if request.Sent >= run.Start && request.Sent < lastEnd || request.End == 0 {
			t.Fatalf("the request %+v overlaps one that ended at %v", request, lastEnd)
		}
		lastEnd = max(lastEnd, request.End)
		if request.Sent >= run.Faulted.Start {
			faulted++
		}
	}
	healthyCalls := 0
	for _, call := range h.Calls {
		if call.Start >= run.Faulted.Start && (call.Trouble == nil || h.Faults[call.Trouble.Faults[0]-1].Phase != run.Name) {
			t.Errorf("the call %+v was not hit by the repeated fault", call)
		}
		if run.Healthy.Start <= call.Start && call.Start < run.Healthy.End {
			healthyCalls++
		}
	}
	if faulted < 10 || healthyCalls < 3 {
		t.Errorf("%d requests met the faults, after %d healthy calls", faulted, healthyCalls)
	}
}

func TestPhaseIsNotRepeatedWhereIDsAreForwarded(t *testing.T) {
	t.Parallel()
	target := &retrier{forwardsID: true}
	h := runner.Run(t.Context(), load(t, overlappingRetries, serve(t, target.ServeHTTP)), runner.Options{})
	if len(h.SerialRuns) > 0 || len(h.Faults) != 1 {
		t.Errorf("serial runs %+v, faults %+v", h.SerialRuns, h.Faults)
	}
}

func TestActionsAreNeverRepeated(t *testing.T) {
	t.Parallel()
	scenario := strings.Replace(overlappingRetries, "actions: []", "actions: [run: exit 0]", 1)
	h := runner.Run(t.Context(), load(t, scenario, serve(t, new(retrier).ServeHTTP)), runner.Options{})
	if len(h.SerialRuns) != 1 || !strings.Contains(h.SerialRuns[0].Skipped, "has actions") || len(h.Faults) != 1 || len(h.Actions) != 1 {
		t.Errorf("serial runs %+v, faults %+v, actions %+v", h.SerialRuns, h.Faults, h.Actions)
	}
}
