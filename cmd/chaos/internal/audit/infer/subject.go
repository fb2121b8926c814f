// Package infer reads a target's settings out of a history. It does no I/O and reads no clock.
//
// Calls are tied to requests by the ids that they carry or, where the target forwards none, by the request
// that was in flight. That is exact because most experiments send one request at a time.
package infer

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/audit"
)

// Subject is one traffic's use of one dependency, as the baseline showed it.
type Subject struct {
	Proxy, Traffic string
	TCP            bool
	audit.Healthy
	// Broken counts the baseline's calls that did not succeed.
	Broken int

	// background holds the routes that are called without any request, such as health checks.
	background map[string]bool
	// detached means that calls begin after their request is answered.
	detached bool
	// repeats is how often a healthy request calls one route.
	repeats int
	bodies  []string
	// others are the other dependencies that healthy requests call.
	others map[string]bool
}

// Learn reads a phase without traffic, and one in which the traffic's requests went one at a time.
func Learn(h *history.History, proxy history.Proxy, traffic, idle, healthy string) *Subject {
	s := &Subject{Proxy: proxy.Name, Traffic: traffic, TCP: proxy.TCP, detached: true, repeats: 1, others: map[string]bool{}}
	during := spanOf(h, healthy)
	s.Requests = len(s.requests(h, during))
	s.learnBackground(h, spanOf(h, idle), during)

	var callTimes, requestTimes []time.Duration
	var late int
	for _, e := range s.exchanges(h, during) {
		s.learnAnswer(e)
		requestTimes = append(requestTimes, e.End-e.Sent)
		s.Callers += min(len(e.calls), 1)
		s.Calls += len(e.calls)
		for _, c := range e.calls {
			s.Writes, s.GRPC = s.Writes || writes(c), s.GRPC || c.GRPC
			if c.Start > e.End {
				late++
			}
			if c.Outcome == history.UpstreamError || c.Status >= http.StatusInternalServerError {
				s.Broken++
			} else if c.End > 0 {
				callTimes = append(callTimes, c.End-c.Start)
			}
		}
	}
	if s.TCP {
		callTimes = requestTimes
	}
	s.CallP99, s.RequestP50 = audit.Duration(quantile(callTimes, 0.99)), audit.Duration(quantile(requestTimes, 0.5))
	s.detached = late*4 > s.Calls
	s.learnRepeats(h, during)
	for _, name := range calledIn(h, during) {
		s.others[name] = true
	}
	return s
}

// learnBackground tells the requests' calls from those that the target makes anyway.
func (s *Subject) learnBackground(h *history.History, idle, healthy span) {
	named, routes := 0, map[string]int{}
	for _, c := range s.calls(h, healthy) {
		named += min(len(c.Requests), 1)
		routes[route(c)]++
	}
	background := map[string]bool{}
	for _, c := range s.calls(h, idle) {
		if routes[route(c)]*2 < s.Requests && !s.TCP {
			background[route(c)] = true
		} else {
			s.Crowded = true
		}
	}
	s.background, s.Traced = background, named > 0 && named*2 >= s.Requests
	s.Crowded = s.Crowded && !s.Traced
}

func (s *Subject) learnAnswer(e exchange) {
	if e.Outcome != history.Answered {
		return
	}
	if !slices.Contains(s.Statuses, e.Response.Status) {
		s.Statuses = append(s.Statuses, e.Response.Status)
	}
	if !slices.Contains(s.bodies, e.Response.Body) {
		s.bodies = append(s.bodies, e.Response.Body)
	}
}

func (s *Subject) learnRepeats(h *history.History, healthy span) {
	var counts []int
	for _, e := range s.callers(h, healthy) {
		counts = append(counts, len(s.series(e)))
	}
	s.repeats = max(quantile(counts, 0.5), 1)
}

// Steady reports whether nearly every healthy request makes a call, so that a request without one means something.
func (s *Subject) Steady() bool { return s.TCP || s.Callers*10 >= s.Requests*9 }

// Silence is the number of requests in a row without a call that a cache would give once in a thousand times, and at least 5.
func (s *Subject) Silence() int {
	const least = 5
	if s.Steady() || s.Callers == 0 {
		return least
	}
	return max(least, int(math.Ceil(math.Log(0.001)/math.Log(1-float64(s.Callers)/float64(s.Requests)))))
}

// failed reports whether the user got no answer, or an error that healthy requests do not get.
func (s *Subject) failed(r history.Request) bool {
	return r.Outcome != history.Answered || r.Response.Status >= http.StatusBadRequest && !slices.Contains(s.Statuses, r.Response.Status)
}

func route(c history.Call) string {
	path, _, _ := strings.Cut(c.Path, "?")
	return c.Method + " " + c.Host + path
}

func writes(c history.Call) bool { return c.Method == http.MethodPost || c.Method == http.MethodPatch }

// quantile is by nearest rank, and zero without values.
func quantile[T cmp.Ordered](values []T, share float64) (value T) {
	if len(values) == 0 {
		return value
	}
	return slices.Sorted(slices.Values(values))[int(math.Ceil(share*float64(len(values))))-1]
}
