package infer

import (
	"math"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/audit"
)

// Reaction tells what became of the requests of a phase. It has none unless one of them made a call.
func (s *Subject) Reaction(h *history.History, phase string, fault audit.Fault) audit.Reaction {
	during := spanOf(h, phase)
	callers := s.callers(h, during)
	r := audit.Reaction{Fault: fault}
	if len(callers) == 0 {
		return r
	}
	shown := callers[0]
	for _, e := range slices.Backward(s.exchanges(h, during)) {
		// A request that a breaker turned away goes without the dependency too.
		if e.Outcome == history.Pending || len(e.calls) == 0 && !s.Steady() {
			continue
		}
		if r.Requests++; s.failed(e.Request) {
			r.Failed++
			shown = e
		}
	}
	r.Status, r.Error, r.Wait = shown.Response.Status, shown.Response.Error, audit.Duration(shown.End-shown.Sent)
	difference := s.distinguish([]history.Request{shown.Request})
	r.Body, r.Changed = excerpt(shown.Response.Body, difference), r.Failed > 0 || difference != nil
	if !s.Crowded {
		s.countCalls(&r, alone(callers))
	}
	if streak, stopped := s.Streak(h, phase); stopped {
		r.StoppedAfter = streak.Calls
	}
	r.TurnsTo = slices.DeleteFunc(calledIn(h, during), func(name string) bool { return name == s.Proxy || s.others[name] })
	return r
}

func (s *Subject) countCalls(r *audit.Reaction, callers []exchange) {
	r.Attempts = s.attempts(callers)
	var pauses []time.Duration
	for _, e := range callers {
		series := s.series(e)
		attempts := withoutReplays(series)
		r.Replays = max(r.Replays, len(series)-len(attempts))
		r.Duplicates = max(r.Duplicates, s.duplicates(series))
		pauses = append(pauses, pausesOf(attempts)...)
	}
	if r.Attempts > 1 && len(pauses) > 0 {
		r.Pause = audit.Duration(slices.Min(pauses))
	}
}

// alone keeps the leading exchanges that had the target to themselves, whose calls are surely their own.
func alone(all []exchange) []exchange {
	for i := 1; i < len(all); i++ {
		if all[i].Sent < orNever(all[i-1].End) {
			return all[:max(i-1, 1)]
		}
	}
	return all
}

// attempts trusts the first request, and a higher count only if it came twice: a budget or a breaker takes attempts
// from later requests, and a call made in the background can add one.
func (s *Subject) attempts(callers []exchange) int {
	most, times := 0, map[int]int{}
	for i, e := range callers {
		n := (len(withoutReplays(s.series(e))) + s.repeats - 1) / s.repeats
		if times[n]++; i == 0 || times[n] > 1 {
			most = max(most, n)
		}
	}
	return most
}

func (s *Subject) duplicates(series []history.Call) int {
	applied, keys := 0, map[uint64]bool{}
	for _, c := range series {
		if writes(c) && c.Forwarded && (c.IdempotencyKey == 0 || !keys[c.IdempotencyKey]) {
			applied++
			keys[c.IdempotencyKey] = true
		}
	}
	return max(applied-s.repeats, 0)
}

func pausesOf(attempts []history.Call) []time.Duration {
	var pauses []time.Duration
	for i := 1; i < len(attempts); i++ {
		pauses = append(pauses, max(attempts[i].Start-orNever(attempts[i-1].End), 0))
	}
	return pauses
}

// Retries reads a phase in which every call failed. It is nil if no request made one.
func (s *Subject) Retries(h *history.History, phase string) *audit.Retries {
	callers := alone(s.callers(h, spanOf(h, phase)))
	if len(callers) == 0 {
		return nil
	}
	// The request on which a breaker opened may have had more attempts to make.
	_, opened := s.Streak(h, phase)
	r := &audit.Retries{AtLeast: opened && len(callers) == 1 || callers[0].Outcome == history.TimedOut}
	if r.Background = s.retriesInBackground(h, spanOf(h, phase)); r.Background {
		r.AtLeast = true
	}
	if opened && len(callers) > 1 {
		callers = callers[:len(callers)-1]
	}
	r.Attempts = s.attempts(callers)
	calls, pauses := 0, make([][]time.Duration, r.Attempts-1)
	for _, e := range callers {
		calls += len(withoutReplays(e.calls))
		for i, pause := range pausesOf(withoutReplays(s.series(e))) {
			if i < len(pauses) {
				pauses[i] = append(pauses[i], pause)
			}
		}
	}
	for _, samples := range pauses {
		r.Pauses = append(r.Pauses, audit.Duration(quantile(samples, 0.5)))
	}
	r.Amplification = s.amplification(calls, len(callers))
	return r
}

// retriesInBackground reports whether more than a stray call was neither a request's first nor made while it waited.
func (s *Subject) retriesInBackground(h *history.History, during span) bool {
	late := len(s.calls(h, during))
	for _, e := range s.exchanges(h, during) {
		for i, c := range e.calls {
			if i < int(math.Ceil(s.callsPerCaller())) || c.Start <= orNever(e.End) {
				late--
			}
		}
	}
	return late > 1 && !s.TCP
}

func (s *Subject) amplification(calls, requests int) float64 {
	return math.Round(float64(calls)/float64(requests)/s.callsPerCaller()*10) / 10
}

func (s *Subject) callsPerCaller() float64 {
	return max(float64(s.Calls)/float64(max(s.Callers, 1)), 1)
}

// ShieldedRetries reads the phases from this one on. In them only the first request's calls were meant to fail,
// and a healthy request followed each to keep the breaker closed. It is nil unless that went as planned.
func (s *Subject) ShieldedRetries(h *history.History, first string) *audit.Retries {
	during := span{spanOf(h, first).from, never}
	requests, calls := s.requests(h, during), s.calls(h, during)
	failures := slices.DeleteFunc(slices.Clone(calls), func(c history.Call) bool { return !faulted(c) })
	shields := len(requests) - 1
	if shields < 1 || len(failures) != shields || len(calls) != 2*shields || requests[0].Outcome != history.Answered ||
		slices.ContainsFunc(requests[1:], s.failed) {
		return nil
	}
	r := &audit.Retries{Attempts: len(failures), Amplification: s.amplification(len(failures), 1)}
	for _, pause := range pausesOf(failures) {
		r.Pauses = append(r.Pauses, audit.Duration(pause))
	}
	return r
}

// Struck reports whether a call has failed by a fault since this phase began.
func (s *Subject) Struck(h *history.History, phase string) bool {
	// The fault is in place a moment before its phase begins, and a retry may come in between.
	i := slices.IndexFunc(h.Faults, func(f history.Fault) bool { return f.Phase == phase })
	return i >= 0 && slices.ContainsFunc(s.calls(h, span{h.Faults[i].Start, never}), func(c history.Call) bool { return faulted(c) && c.End > 0 })
}

// Recovered tells how long after the start of a phase a run of healthy requests began, once it is long enough.
func (s *Subject) Recovered(h *history.History, phase string, needed int) (after time.Duration, recovered bool) {
	during := spanOf(h, phase)
	connected := s.TCP && slices.ContainsFunc(h.Calls, func(c history.Call) bool {
		return c.Proxy == s.Proxy && c.Outcome != history.CallDropped && c.Outcome != history.UpstreamError && orNever(c.End) > during.from
	})
	run := 0
	for _, e := range s.exchanges(h, during) {
		called := len(e.calls) > 0 && !slices.ContainsFunc(e.calls, func(c history.Call) bool { return !succeeded(c) && c.End > 0 })
		if s.TCP { // A pooled connection shows no calls, so the answer must tell.
			called = connected && e.Outcome == history.Answered && (len(s.bodies) > 1 || slices.Contains(s.bodies, e.Response.Body))
		}
		switch {
		case called && !s.failed(e.Request):
			if run++; run == 1 {
				after = e.Sent - during.from
			}
		case s.Steady() || len(e.calls) > 0 || s.failed(e.Request):
			run = 0
		}
	}
	return after, run >= needed
}
