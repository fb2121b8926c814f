package runner

import (
	"net/http"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
)

const (
	// healthyStreak is how many requests in a row show that the target is well, and how it calls when it is.
	healthyStreak = 10
	// recoveryLimit outlasts the cooldown of a breaker that is tuned for a test.
	recoveryLimit = 15 * time.Second
)

// awaitHealthy sends requests until a streak of them was served as in the baseline, and returns the time of that streak.
func (s *Session) awaitHealthy(sender *serialSender, phase scenarios.Phase) (streak history.Span, recovered bool) {
	before := s.snapshot()
	normal := usageIn(before, baselineSpan(before))
	var starts []history.Time
	for deadline := s.recorder.Now() + recoveryLimit; s.ctx.Err() == nil && s.recorder.Now() < deadline; {
		starts = append(starts, s.recorder.Now())
		if !normal.accepts(sender.sendNext()) {
			starts = nil
		}
		if len(starts) < healthyStreak {
			continue
		}
		streak = history.Span{Start: starts[len(starts)-healthyStreak], End: s.recorder.Now()}
		s.Inspect(func(h *history.History) { recovered = usageIn(h, streak).callsAsOften(normal, phase.Faults) })
		if recovered {
			break
		}
	}
	return streak, recovered
}

// usage is what the target answered and called in some time.
type usage struct {
	requests int
	statuses map[int]bool
	// calls are counted by proxy. Raw connections are left out, since a pool needs no new ones.
	calls map[string]int
}

func usageIn(h *history.History, span history.Span) usage {
	u := usage{statuses: map[int]bool{}, calls: map[string]int{}}
	for _, r := range h.AllRequests().During(span) {
		if span.Start <= r.Sent && r.Sent < span.End && r.Outcome == history.Answered {
			u.requests++
			u.statuses[r.Response.Status] = true
		}
	}
	for _, call := range h.AllCalls().During(span) {
		if span.Start <= call.Start && call.Start < span.End && call.Role() != history.Opaque {
			u.calls[call.Proxy]++
		}
	}
	return u
}

func (u usage) accepts(r history.Request) bool {
	return r.Outcome == history.Answered && (r.Response.Status < http.StatusBadRequest || u.statuses[r.Response.Status])
}

// callsAsOften tells a closed breaker from an open one, whose fallback looks healthy too. Half the normal number of
// calls per request is enough, since a cache makes it vary.
func (u usage) callsAsOften(normal usage, faults []scenarios.Fault) bool {
	return !slices.ContainsFunc(faults, func(f scenarios.Fault) bool {
		return 2*u.calls[f.Proxy]*normal.requests < normal.calls[f.Proxy]*u.requests
	})
}
