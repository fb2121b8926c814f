package runner

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
)

// secondly is a history with one request a second: . is fine, x a 500, and ? still in flight.
func secondly(requests string) *history.History {
	h := &history.History{Phases: []history.Phase{{}}, End: time.Duration(len(requests)) * time.Second}
	for i, kind := range requests {
		due := time.Duration(i) * time.Second
		r := history.Request{Traffic: "home", Due: due, Sent: due, Outcome: history.Pending}
		if kind != '?' {
			r.End, r.Outcome, r.Response = due+time.Millisecond, history.Answered, &history.Response{Status: map[rune]int{'.': 200, 'x': 500}[kind]}
		}
		h.Requests = append(h.Requests, r)
	}
	return h
}

func TestGuardsOnRequests(t *testing.T) {
	errorRate := scenarios.Guard{ErrorRate: new(scenarios.Share(0.3)), Window: 5 * time.Second}
	slow := scenarios.Guard{P99: 2 * time.Second, Window: 5 * time.Second}
	for _, c := range []struct {
		guard    scenarios.Guard
		requests string
		trips    bool
	}{
		{errorRate, "x", false},
		{errorRate, "xxxx", true},
		{errorRate, ".......xxx", false},
		{errorRate, "..........................xxxx", true},
		{errorRate, "xxxxxxxx..........", false},
		{slow, ".........??", false},
		{slow, ".........???", true},
	} {
		if breach, err := judgeRequests(c.guard, secondly(c.requests)); err != nil || (breach != "") != c.trips {
			t.Errorf("%s: got %q, %v; want tripped = %v", c.requests, breach, err, c.trips)
		}
	}
	errorRate.Traffic = "silent"
	if _, err := judgeRequests(errorRate, secondly("..........")); !errors.Is(err, errNoData) {
		t.Errorf("a guard on silent traffic gave %v", err)
	}
}

func TestGuardsOnSeries(t *testing.T) {
	series := func(value float64) model.Vector {
		return model.Vector{{Metric: model.Metric{}, Value: model.SampleValue(value)}}
	}
	for _, c := range []struct {
		guard         scenarios.Guard
		vector        model.Vector
		trips, noData bool
	}{
		{scenarios.Guard{PromQL: "up == 0"}, series(0), true, false},
		{scenarios.Guard{PromQL: "up == 0"}, nil, false, false},
		{scenarios.Guard{PromQL: "up == bool 0"}, series(0), false, false},
		{scenarios.Guard{PromQL: "errors", Above: new(5.0)}, series(6), true, false},
		{scenarios.Guard{PromQL: "errors", Above: new(5.0)}, series(5), false, false},
		{scenarios.Guard{PromQL: "orders", Below: new(1.0)}, series(0), true, false},
		{scenarios.Guard{PromQL: "errors", Above: new(5.0)}, series(math.NaN()), false, true},
		{scenarios.Guard{PromQL: "errors", Above: new(5.0)}, nil, false, true},
	} {
		if breach, err := judgeSeries(c.guard, c.vector); (breach != "") != c.trips || errors.Is(err, errNoData) != c.noData {
			t.Errorf("%s on %v: got %q, %v", c.guard.PromQL, c.vector, breach, err)
		}
	}
}
