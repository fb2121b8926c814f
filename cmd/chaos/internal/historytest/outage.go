// Package historytest makes up runs for the tests of their views.
package historytest

import (
	"net/http"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
)

// Hostile is text that tries to be something else in each kind of output.
const Hostile = "<script>alert(1)</script><img src=x> ]]> | `a` [b](http://c.example) @d \x1b[2J\x1b]0;e\a\x00\r::error::f\n  ::warning::g ##[error]h 100%"

// Outage is a run of 10s with evenly spaced requests. From 2s to 6s payments hangs: its calls are held for a second,
// and their requests get a 503. The other requests are answered in 10ms.
func Outage(requests int) *history.History {
	const second = time.Second
	outage := history.Span{Start: 2 * second, End: 6 * second}
	h := &history.History{
		Name: "Checkout", RunID: "r1", Seed: 7, Start: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), End: 10 * second, Ending: history.Completed,
		Proxies: []history.Proxy{{Name: "payments"}},
		Traffic: []history.Traffic{{Name: "checkout", Kind: history.HTTPTraffic, Request: "POST /checkout", Timeout: 5 * second}},
		Phases: []history.Phase{
			{Name: "healthy", Span: history.Span{End: outage.Start}, Planned: 2 * second, Baseline: true},
			{Name: "outage", Span: outage, Planned: 4 * second},
			{Name: "recovery", Span: history.Span{Start: outage.End, End: 10 * second}, Planned: 4 * second},
		},
		Faults:  []history.Fault{{ID: 1, Phase: "outage", Proxy: "payments", Effects: []string{"hang"}, Description: "hang", Span: outage}},
		Alerts:  []history.Alert{{At: 4 * second, Name: "PaymentsDown", Receiver: "oncall", Stage: history.Delivered, State: history.AlertFiring, Source: "webhook"}},
		Samples: []history.Sample{{Query: "up", Span: history.Span{Start: second, End: second + 1}, Series: []history.Series{{Value: "NaN"}}}},
	}
	paid := &history.Response{Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/plain"}}, Body: "paid"}
	unavailable := &history.Response{Status: http.StatusServiceUnavailable, Body: "try later"}
	head := &history.Head{Proxy: "payments", Method: http.MethodPost, Path: "/charge"}
	for i := range requests {
		due := h.End / time.Duration(requests) * time.Duration(i)
		request := history.Request{ID: i + 1, Traffic: "checkout", Due: due, Sent: due, End: due + 10*time.Millisecond, Outcome: history.Answered, Response: paid}
		call := history.Call{Head: head, Requests: []int{i + 1}, Start: due, End: request.End, Outcome: history.CallAnswered, Status: http.StatusOK}
		if due >= outage.Start && due < outage.End {
			request.End, request.Response = due+second, unavailable
			call.End, call.Outcome, call.Status = request.End, history.CallerLeft, 0
			call.Trouble = &history.Trouble{Faults: []int{1}, Holds: []history.Hold{{Span: history.Span{Start: due, End: call.End}}}}
		}
		h.Requests, h.Calls = append(h.Requests, request), append(h.Calls, call)
	}
	return h
}

// Judged is a made-up judgement of an Outage, with one check of each verdict.
func Judged(h *history.History) assert.Report {
	stalled := []int{len(h.Requests) * 3 / 10}
	return assert.Report{Verdict: assert.Fail, Results: []assert.Result{
		{Phase: "healthy", Check: "responses", Verdict: assert.Pass, Message: "All answered 200.", Measured: map[string]float64{},
			File: "shop.yaml", Line: 10, Evidence: assert.Evidence{Requests: []int{0}}},
		{Phase: "outage", Check: "alert_fires", Subject: "Other", Verdict: assert.Inconclusive, Message: "No source answered.", Measured: map[string]float64{},
			File: "shop.yaml", Line: 20, Evidence: assert.Evidence{Alerts: []int{0}}},
		{Phase: "outage", Check: "timeout_fires", Subject: "payments", Verdict: assert.Fail, Message: "Gave up after 1s, not within 600ms.",
			Measured: map[string]float64{"timeout_ms": 1000}, File: "shop.yaml", Line: 21,
			Evidence: assert.Evidence{Span: h.Phases[1].Span, Requests: stalled, Calls: stalled}},
	}}
}
