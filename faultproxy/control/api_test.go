package control

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/chaos/chaos/faultproxy"
)

func TestProxiesComeAndGo(t *testing.T) {
	r := newRig(t, Options{})
	body := `{"name": "eu/west", "upstream": "` + r.pay + `"}`
	r.api("POST /v1/proxies", body, 201, `"listen":"127.0.0.1:`)
	r.api("POST /v1/proxies", body, 409, "already")
	r.api("GET /v1/proxies/eu%2Fwest", "", 200, `"faults":[]`)
	spec, err := r.registry.Get("eu/west")
	r.must(err)
	if status, _ := r.send("GET", "http://"+spec.Config.Listen, ""); status != 200 {
		t.Errorf("a call through the new proxy got %d", status)
	}
	r.api("DELETE /v1/proxies/eu%2Fwest", "", 204, "")
	r.api("GET /v1/proxies/eu%2Fwest", "", 404, "the proxies are pay")
}

func TestBadRequestsSayWhatIsWrongAndChangeNothing(t *testing.T) {
	r := newRig(t, Options{})
	for body, text := range map[string]string{
		``:                                         "bad request body",
		`{"fault": {"hang": true}} {}`:             "more after",
		`{"fault": {"latancy": "1s"}}`:             "latancy",
		`{"fault": {"latency": 300}}`:              "unit",
		`{"fault": {"hang": true}, "for": "30"}`:   "unit",
		`{"fault": {"hang": true}, "for": "-1s"}`:  "negative",
		`{"fault": {"hang": true}, "until": "1s"}`: "until",
		`{"fault": {}}`:                            "needs an effect",
		`{"fault": {"error": 99}}`:                 "99",
	} {
		r.api("POST /v1/proxies/pay/faults", body, 400, text)
	}
	r.api("POST /v1/proxies", `{"name": "a\u001b", "upstream": "tcp://127.0.0.1:1"}`, 400, "printable")
	r.api("POST /v1/proxies", `{"name": "a", "upstream": "tcp://127.0.0.1:1", "tls": {"cert": "file"}}`, 400, "tls")
	r.api("POST /v1/proxies/pay/leases", `{"holder": "me", "ttl": "1h"}`, 400, "ttl")
	r.api("PUT /v1/proxies/pay/leases/none/faults", `[{"hang": true}]`, 404, "is over")
	r.api("PATCH /v1/proxies", "", 405, "PATCH")
	r.api("GET /v2/proxies", "", 404, "openapi")
	r.wantCall(200)
}

func TestFaultsByHand(t *testing.T) {
	r := newRig(t, Options{})
	added, err := r.client.AddFault(t.Context(), "pay", unavailable, 0)
	r.must(err)
	r.wantCall(503)
	r.must(r.client.RemoveFault(t.Context(), "pay", added.ID))
	r.wantCall(200)
	if err := r.client.RemoveFault(t.Context(), "pay", added.ID); !errors.Is(err, ErrNotFound) {
		t.Errorf("removing it twice: %v", err)
	}

	if added, err = r.client.AddFault(t.Context(), "pay", unavailable, time.Hour); err != nil || added.SecondsLeft < 3500 {
		t.Fatalf("added %+v, %v", added, err)
	}
	r.wantCall(503)
	r.must(r.client.ClearFaults(t.Context(), "pay", false))
	_, err = r.client.AddFault(t.Context(), "pay", unavailable, 50*time.Millisecond)
	r.must(err)
	r.awaitCall(200)
}

func TestOwnersKeepTheirOwnFaults(t *testing.T) {
	r := newRig(t, Options{})
	r.must(r.registry.SetFaults("pay", "manual", unavailable))
	r.must(r.client.ClearFaults(t.Context(), "pay", true))
	r.must(r.registry.SetFaults("pay", "another"))
	r.wantCall(503)

	spec, err := r.registry.Get("pay")
	r.must(err)
	_, err = r.registry.Update(spec)
	r.must(err)
	r.wantCall(503)

	spec.Config.Listen = strings.TrimPrefix(r.server.URL(), "http://")
	if _, err := r.registry.Update(spec); err == nil {
		t.Fatal("it moved to an address that is taken")
	}
	r.wantCall(503)
}

func TestListedFaultsHideCredentials(t *testing.T) {
	r := newRig(t, Options{})
	body := `{"fault": {"error": 503, "match": {"path": "/*", "headers": {"Authorization": "Bearer hunter2"}}}}`
	answers := r.api("POST /v1/proxies/pay/faults", body, 201, "Bearer REDACTED") + r.api("GET /v1/proxies", "", 200, "Bearer REDACTED")
	if strings.Contains(answers, "hunter2") {
		t.Error(answers)
	}
	r.wantCall(503, "Authorization: Bearer hunter2")
}

func TestMetrics(t *testing.T) {
	r := newRig(t, Options{})
	r.wantCall(200)
	r.must(r.registry.SetFaults("pay", "test", unavailable))
	r.wantCall(503)
	r.wantCall(503)
	var text string
	for _, line := range []string{
		`calls_total{proxy="pay",result="ok"} 1`, `calls_total{proxy="pay",result="error"} 2`, `fault_hits_total{proxy="pay"} 2`,
		`faults{proxy="pay"} 1`, `open_calls{proxy="pay"} 0`, `call_duration_seconds_bucket{proxy="pay",le="104.8576"} 3`,
	} {
		text = r.api("GET /metrics", "", http.StatusOK, "\nchaos_proxy_"+line+"\n")
	}
	if problems, err := promlint.New(strings.NewReader(text)).Lint(); err != nil || len(problems) > 0 {
		t.Error(problems, err)
	}
}

func TestActivity(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(epoch)) // the bubble's clock starts in the past
		var m meter
		end := func(outcome faultproxy.Outcome, status int, took time.Duration) {
			m.observe(&faultproxy.Call{Stage: faultproxy.Ended, Outcome: outcome, Status: status, Start: epoch, End: epoch.Add(took)})
		}
		for range 5 {
			m.observe(&faultproxy.Call{Stage: faultproxy.Began})
		}
		end(faultproxy.Completed, 404, 10*time.Millisecond)
		end(faultproxy.Completed, 503, 10*time.Millisecond)
		end(faultproxy.Dropped, 0, 10*time.Millisecond)
		end(faultproxy.HungUp, 0, 2*time.Second)
		time.Sleep(3 * time.Second)

		minute := m.lastMinute()
		busy := minute[len(minute)-3]
		if busy.P50 < 0.009 || busy.P50 > 0.011 || busy.P99 < 1.8 || busy.P99 > 2.2 {
			t.Errorf("percentiles of %+v, want 10ms and 2s", busy)
		}
		if busy.P50, busy.P99 = 0, 0; busy != (activity{OK: 1, Error: 1, Dropped: 1, HungUp: 1, Open: 1}) {
			t.Errorf("the busy second is %+v", busy)
		}
		time.Sleep(time.Hour)
		for _, second := range m.lastMinute() {
			if second != (activity{Open: 1}) {
				t.Fatalf("an hour later a second is %+v", second)
			}
		}
	})
}
