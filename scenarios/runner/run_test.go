package runner_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios/runner"
)

const inFront = `
proxies: {front: {upstream: TARGET}}
target: ${proxy.front.url}
traffic: {home: {request: GET /, rate: 100/s}}
`

func TestNothingIsInjectedIntoAnUnhealthyTarget(t *testing.T) {
	t.Parallel()
	target := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	h := runner.Run(t.Context(), load(t, inFront+`phases: [{for: 300ms}, {for: 10m, faults: [{hang: true}]}]`, target), runner.Options{})
	wantEnding(t, h, history.BaselineBroken)
	if len(h.Faults) > 0 || len(h.Phases) != 1 {
		t.Errorf("faults %v in phases %v", h.Faults, h.Phases)
	}
}

// Not parallel, since its rate would starve the other tests.
func TestNoFaultHitsARequestOfTheBaseline(t *testing.T) {
	file := load(t, strings.Replace(inFront, "100/s", "2000/s", 1)+`phases: [{for: 100ms}, {for: 10ms, faults: [{error: 503}]}]`, serve(t, healthy))
	for range 5 {
		h := runner.Run(t.Context(), file, runner.Options{})
		for _, r := range h.Requests {
			if r.Due < h.Phases[0].End && r.Response.Status != http.StatusOK {
				t.Fatalf("%+v got %+v, in a baseline that ended at %v", r, r.Response, h.Phases[0].End)
			}
		}
	}
}

func TestInterruptLiftsFaultsAndLeavesThePhaseUnfinished(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	file := load(t, inFront+`phases: [{for: 500ms}, {for: 10m, faults: [{hang: true}]}]`, serve(t, healthy))
	h := runner.Run(ctx, file, runner.Options{Progress: func(h *history.History) {
		if slices.ContainsFunc(h.Calls, func(c history.Call) bool { return c.Trouble != nil }) {
			interrupt()
		}
	}})
	wantEnding(t, h, history.Interrupted)
	if h.Phases[0].Unfinished || !h.Phases[1].Unfinished || h.Faults[0].End == 0 || !h.Proxies[0].Inbound {
		t.Errorf("phases %+v, faults %+v, proxies %+v", h.Phases, h.Faults, h.Proxies)
	}
}

func TestARepeatedFaultKeepsHoldingItsCall(t *testing.T) {
	t.Parallel()
	session := start(t, load(t, strings.Replace(inFront, "rate: 100/s", "timeout: 5m", 1)+`
phases:
  - {name: one, for: 1s, faults: [{hang: true}]}
  - {name: two, for: 1s, faults: [{hang: true}]}
  - {name: over, for: 1s}
`, serve(t, healthy)))
	answered := make(chan history.Request)
	for i, phase := range []string{"one", "two"} {
		begin(t, session, phase)
		go func() { answered <- session.Send(t.Context(), "home") }()
		recorded(t, session, "the call is held", func(h *history.History) bool {
			return len(h.Calls) > i && h.Calls[i].Trouble != nil && len(h.Calls[i].Trouble.Holds) > 0
		})
	}
	begin(t, session, "over")
	<-answered
	<-answered
	h := session.Close()
	for i, call := range h.Calls {
		holds := call.Trouble.Holds
		if len(holds) != 1 || !holds[0].Released || holds[0].End < h.Phases[1].End || !slices.Equal(call.Trouble.Faults, []int{i + 1}) {
			t.Errorf("call %d: %+v, in phases %+v", i, call.Trouble, h.Phases)
		}
	}
}

func TestTheSameSeedGivesTheSameFaults(t *testing.T) {
	t.Parallel()
	file := load(t, inFront+`phases: [{name: flaky, for: 1s, faults: [{error: 503, probability: 50%}]}]`, serve(t, healthy))
	pattern := func(seed int64) (statuses []int) {
		session, err := runner.Start(t.Context(), file, runner.Options{Seed: &seed})
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		begin(t, session, "flaky")
		for range 40 {
			statuses = append(statuses, session.Send(t.Context(), "home").Response.Status)
		}
		return statuses
	}
	if first := pattern(7); !slices.Equal(first, pattern(7)) || slices.Equal(first, pattern(8)) {
		t.Errorf("seed 7 does not fix the pattern %v", first)
	}
}

func TestCallsAreTiedToRequests(t *testing.T) {
	t.Parallel()
	var dependency atomic.Value
	target := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		call, _ := http.NewRequest(http.MethodPost, dependency.Load().(string), http.NoBody)
		if r.URL.Path == "/body" {
			call.Body, call.ContentLength = r.Body, r.ContentLength
		} else if name := r.URL.Query().Get("forward"); name != "" {
			call.Header.Set(name, r.Header.Get(name))
		}
		if answer, err := http.DefaultClient.Do(call); err == nil {
			answer.Body.Close()
		}
	})
	session := start(t, load(t, `
proxies: {db: {stub: 200}}
target: TARGET
traffic:
  trace: {request: "GET /?forward=traceparent"}
  id: {request: "GET /?forward=x-request-id"}
  body: {request: POST /body, json: {order: "${request.id}"}}
  nothing: {request: GET /}
`, target))
	var address string
	session.Inspect(func(h *history.History) { address = h.Values["proxy.db.url"] })
	dependency.Store(address)
	for _, name := range []string{"trace", "id", "body", "nothing"} {
		session.Send(t.Context(), name)
	}
	var got []string
	for _, call := range session.Close().Calls {
		got = append(got, fmt.Sprint(call.Requests, call.TracedOnly))
	}
	if want := []string{"[1] true", "[2] false", "[3] false", "[] false"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestObservedTraffic(t *testing.T) {
	t.Parallel()
	session := start(t, load(t, `
proxies: {front: {stub: 418}}
target: ${proxy.front.url}
traffic: {users: {observe: front}, own: {request: GET /}}
`, ""))
	session.Send(t.Context(), "own")
	answer, err := http.Get(session.Scenario().Target)
	if err != nil {
		t.Fatal(err)
	}
	answer.Body.Close()
	h := session.Close()
	if len(h.Requests) != 2 || h.Requests[1].Traffic != "users" || h.Requests[1].Response.Status != 418 || !h.Requests[1].Response.Partial {
		t.Errorf("requests: %s", asJSON(t, h))
	}
}

func TestSecretsReachNoRecord(t *testing.T) {
	t.Setenv("SHOP_PASSWORD", "hunter2+/=")
	target := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/login" {
			fmt.Fprint(w, `{"data": [{"jwt": "sk_live_captured", "user": 987654321, "pin": 731}]}`)
			return
		}
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "unannounced", Path: "/"})
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, `{"you": %q, "sent": %s}`, r.Header.Get("Authorization"), body)
	})
	session := start(t, load(t, `
proxies: {front: {upstream: TARGET}}
target: ${proxy.front.url}
setup:
  - request: POST /login
    json: {password: "${env.SHOP_PASSWORD}"}
    capture: {jwt: "$.data[0].jwt", user: data.0.user, pin: data.0.pin}
traffic:
  home:
    request: POST /?api_key=in-the-query
    headers: {Authorization: "Bearer ${var.jwt}", X-Pin: "${var.pin}"}
    body: '[${var.user}, "${env.SHOP_PASSWORD}"]'
phases: [{for: 1s, expect: [{responses: {not_contains: sk_live_}}]}]
`, target))
	response := session.Send(t.Context(), "home").Response
	h := session.Close()
	for _, secret := range []string{"hunter2", "captured", "987654321", "unannounced", "in-the-query", `"var.pin"`} {
		if text := asJSON(t, h); strings.Contains(text, secret) {
			t.Errorf("%q is in %s", secret, text)
		}
	}
	if !strings.Contains(response.Body, "sk_live_") || !strings.Contains(response.Body, h.Values["var.jwt"]) {
		t.Errorf("masking hid the leak from checks: %s", response.Body)
	}
	if got := response.Header.Get("Set-Cookie"); got != "session=REDACTED; Path=/" {
		t.Errorf("the cookie is %q", got)
	}
}

func TestSetupFailuresNameTheStep(t *testing.T) {
	t.Parallel()
	target := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/denied" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, `{"other": 1}`)
	})
	for step, reason := range map[string]string{
		`{request: POST /denied}`:                      "401 Unauthorized",
		`{request: GET /, capture: {a: token}}`:        `no "token"`,
		`{request: GET /, capture: {a: {cookie: id}}}`: "no cookie id",
	} {
		h := runner.Run(t.Context(), load(t, "target: TARGET\nsetup: ["+step+"]", target), runner.Options{})
		wantEnding(t, h, history.SetupFailed, "setup step 1", reason)
	}
}

func TestABusyPortIsNamed(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	h := runner.Run(t.Context(), load(t, `proxies: {db: {stub: 200, listen: "TARGET"}}`, taken.Addr().String()), runner.Options{})
	wantEnding(t, h, history.SetupFailed, "proxy db", taken.Addr().String()+" is already in use")
}

func TestAGuardTripsWhileRequestsAreBlocked(t *testing.T) {
	t.Parallel()
	// A session skips the baseline, in which a busy machine could trip the guard before the fault.
	session := start(t, load(t, strings.Replace(inFront, "rate: 100/s", "timeout: 5m", 1)+`
abort_if: [{p99: 200ms}]
phases: [{name: stuck, for: 10m, faults: [{hang: true}]}]
`, serve(t, healthy)))
	begin(t, session, "stuck")
	session.Send(t.Context(), "home") // blocks until the run ends
	h := session.Close()
	wantEnding(t, h, history.Aborted, "longer than the p99 of 200ms")
	if h.Faults[0].End == 0 {
		t.Error("the fault was not lifted")
	}
}

func TestNothingIsInjectedUnderAGuardThatCannotBeEvaluated(t *testing.T) {
	t.Parallel()
	session := start(t, load(t, inFront+`
alerts: {prometheus: "http://127.0.0.1:${port.absent}"}
abort_if: [{promql: up == 0}]
phases: [{for: 1s}, {for: 1s, faults: [{hang: true}]}]
`, serve(t, healthy)))
	if session.Begin(session.Scenario().Phases[1]) == nil {
		t.Error("the phase began")
	}
	h := session.Close()
	wantEnding(t, h, history.Aborted, "cannot be evaluated")
	if len(h.Faults) > 0 {
		t.Errorf("faults: %v", h.Faults)
	}
}

func TestARunThatCannotBeSetUpKeepsItsNameAndSeed(t *testing.T) {
	file := load(t, "seed: 7", "")
	t.Setenv("TMPDIR", os.DevNull)
	h := runner.Run(t.Context(), file, runner.Options{})
	wantEnding(t, h, history.SetupFailed, "scratch folder")
	if h.Name == "" || h.Seed != 7 {
		t.Errorf("the run is %q with seed %d", h.Name, h.Seed)
	}
}
