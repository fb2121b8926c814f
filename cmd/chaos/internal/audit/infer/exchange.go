package infer

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
)

const never = history.Time(math.MaxInt64)

// span is from the start of a phase to that of the next.
type span struct{ from, to history.Time }

func (s span) has(t history.Time) bool { return s.from <= t && t < s.to }

func spanOf(h *history.History, phase string) span {
	i := slices.IndexFunc(h.Phases, func(p history.Phase) bool { return p.Name == phase })
	switch i {
	case -1:
		return span{}
	case len(h.Phases) - 1:
		return span{h.Phases[i].Start, never}
	}
	return span{h.Phases[i].Start, h.Phases[i+1].Start}
}

// orNever reads a moment that has not come as the end of time.
func orNever(t history.Time) history.Time { return cmp.Or(t, never) }

// exchange is a request and its calls to the subject's dependency, in order.
type exchange struct {
	history.Request
	calls []history.Call
}

func (s *Subject) requests(h *history.History, during span) []history.Request {
	var found []history.Request
	for _, r := range h.Requests {
		if r.Traffic == s.Traffic && during.has(r.Sent) && r.Outcome != history.NotSent {
			found = append(found, r)
		}
	}
	return found
}

// calls are those that requests may have caused. A pooled connection counts as a call from when a fault first holds it.
func (s *Subject) calls(h *history.History, during span) []history.Call {
	var found []history.Call
	for _, c := range h.Calls {
		if c.Proxy != s.Proxy {
			continue
		}
		if s.TCP && c.Start < during.from && c.Trouble != nil {
			if i := slices.IndexFunc(c.Trouble.Holds, func(hold history.Hold) bool { return during.has(hold.Start) }); i >= 0 {
				c.Start = c.Trouble.Holds[i].Start
			}
		}
		if during.has(c.Start) && !s.background[route(c)] && (!s.Traced || len(c.Requests) > 0) {
			found = append(found, c)
		}
	}
	slices.SortStableFunc(found, func(a, b history.Call) int { return cmp.Compare(a.Start, b.Start) })
	return found
}

func (s *Subject) exchanges(h *history.History, during span) []exchange {
	var all []exchange
	for _, r := range s.requests(h, during) {
		all = append(all, exchange{Request: r})
	}
	for _, c := range s.calls(h, during) {
		for i := len(all) - 1; i >= 0; i-- {
			if s.caused(all[i].Request, c) {
				all[i].calls = append(all[i].calls, c)
				break
			}
		}
	}
	return all
}

func (s *Subject) caused(r history.Request, c history.Call) bool {
	if s.Traced {
		return slices.Contains(c.Requests, r.ID)
	}
	return r.Sent <= c.Start && (s.detached || c.Start <= orNever(r.End))
}

// callers are the exchanges that have ended, and made a call.
func (s *Subject) callers(h *history.History, during span) []exchange {
	return slices.DeleteFunc(s.exchanges(h, during), func(e exchange) bool { return len(e.calls) == 0 || e.Outcome == history.Pending })
}

// Called counts the requests of a phase that have ended, and made a call.
func (s *Subject) Called(h *history.History, phase string) int {
	return len(s.callers(h, spanOf(h, phase)))
}

// series is the longest run of an exchange's calls that ask for the same thing. A retry may have a new body,
// so bodies are compared only where healthy requests call one route several times.
func (s *Subject) series(e exchange) []history.Call {
	type asked struct {
		route, path string
		body        uint64
	}
	var longest []history.Call
	groups := map[asked][]history.Call{}
	for _, c := range e.calls {
		key := asked{route: route(c)}
		if s.Calls > s.Callers*3/2 {
			key.path, key.body = c.Path, c.BodyHash
		}
		if groups[key] = append(groups[key], c); len(groups[key]) > len(longest) {
			longest = groups[key]
		}
	}
	return longest
}

// replayWindow is how soon a client library, as Go's does, sends again what was cut on a reused connection.
const replayWindow = 20 * time.Millisecond

// withoutReplays drops the calls that were replayed, since the target's own code never learnt of their failure.
func withoutReplays(calls []history.Call) []history.Call {
	var kept []history.Call
	for i, c := range calls {
		if !c.Reused || c.Outcome != history.CallDropped || i+1 == len(calls) || calls[i+1].Start-c.End > replayWindow {
			kept = append(kept, c)
		}
	}
	return kept
}

// attemptsIn is withoutReplays for the calls of many requests. However soon it comes, the call of the next request
// is no replay.
func (s *Subject) attemptsIn(h *history.History, during span) (attempts []history.Call) {
	calls := s.calls(h, during)
	for _, r := range s.requests(h, during) {
		earlier, _ := slices.BinarySearchFunc(calls, r.Sent, func(c history.Call, t history.Time) int { return cmp.Compare(c.Start, t) })
		attempts, calls = append(attempts, withoutReplays(calls[:earlier])...), calls[earlier:]
	}
	return append(attempts, withoutReplays(calls)...)
}

func faulted(c history.Call) bool { return c.Trouble != nil && len(c.Trouble.Faults) > 0 }

func succeeded(c history.Call) bool {
	return c.Outcome == history.CallAnswered && c.Forwarded && c.Status == c.UpstreamStatus && c.Status < 500
}

// calledIn names the dependencies that got more than a stray call.
func calledIn(h *history.History, during span) []string {
	counts := map[string]int{}
	for _, c := range h.Calls {
		if during.has(c.Start) {
			counts[c.Proxy]++
		}
	}
	requests := 0
	for _, r := range h.Requests {
		if during.has(r.Sent) {
			requests++
		}
	}
	var names []string
	for _, proxy := range h.Proxies {
		if n := counts[proxy.Name]; n > 0 && n*2 >= requests && !proxy.Inbound {
			names = append(names, proxy.Name)
		}
	}
	return names
}
