package infer

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/audit"
)

// Lull is a time after a call in which requests were answered without one.
type Lull struct {
	// From is when the calls before it had ended, and To when the next began; 0 if none has.
	From, To history.Time
	// Quiet counts its requests, the last of which was sent at Last.
	Quiet int
	Last  history.Time
	// calls counts those before it.
	calls int
}

// gaps returns the time after each call of a phase in which some request was answered without one.
func (s *Subject) gaps(h *history.History, during span) []Lull {
	calls, requests := s.attemptsIn(h, during), s.requests(h, during)
	var gaps []Lull
	var ended history.Time
	for i, c := range calls {
		ended = max(ended, orNever(c.End))
		gap := Lull{From: ended, calls: i + 1}
		if i+1 < len(calls) {
			gap.To = calls[i+1].Start
		}
		// While a request that made a call is still at work, a bulkhead could be what turns others away.
		busy := ended
		for _, r := range requests {
			switch {
			case r.Sent <= c.Start:
				busy = max(busy, orNever(r.End))
			case r.Sent >= busy && r.Outcome == history.Answered && r.End < orNever(gap.To):
				gap.Quiet, gap.Last = gap.Quiet+1, r.Sent
			}
		}
		if gap.Quiet > 0 {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

// lulls are the gaps too long for chance.
func (s *Subject) lulls(h *history.History, during span) []Lull {
	return slices.DeleteFunc(s.gaps(h, during), func(l Lull) bool { return l.Quiet < s.Silence() })
}

// Ongoing is the time since the last call of a phase. Its Quiet is 0 while requests still make calls.
func (s *Subject) Ongoing(h *history.History, phase string) Lull {
	if gaps := s.gaps(h, spanOf(h, phase)); len(gaps) > 0 && gaps[len(gaps)-1].To == 0 {
		return gaps[len(gaps)-1]
	}
	return Lull{}
}

// Streak counts the calls of a phase until requests stopped making any, and reports whether they did.
func (s *Subject) Streak(h *history.History, phase string) (streak audit.Streak, stopped bool) {
	during := spanOf(h, phase)
	until := min(during.to, h.End)
	streak = audit.Streak{Calls: len(s.attemptsIn(h, during)), Exact: true}
	if lulls := s.lulls(h, during); len(lulls) > 0 {
		stopped, until, streak.Calls = true, lulls[0].From, lulls[0].calls
	}
	requests := s.requests(h, span{during.from, until})
	for i := 1; i < len(requests); i++ {
		streak.Exact = streak.Exact && requests[i].Sent >= orNever(requests[i-1].End)
	}
	streak.Requests, streak.Took = len(requests), audit.Duration(until-during.from)
	return streak, stopped
}

// Cooldown reads a phase in which a breaker opened and its probes failed, and counts the probes' rounds.
// A probe proves that the cooldown is over, however late it comes, so the earliest gives the upper bound.
func (s *Subject) Cooldown(h *history.History, phase string) (c audit.Cooldown, rounds int) {
	lulls := s.lulls(h, spanOf(h, phase))
	if len(lulls) == 0 {
		return c, 0
	}
	if first := lulls[0]; first.To == 0 {
		waited := audit.Duration(first.Last - first.From)
		return audit.Cooldown{After: waited, Low: waited}, 0
	}
	low, high := time.Duration(0), never
	for _, l := range lulls {
		if l.To != 0 {
			rounds, high = rounds+1, min(high, l.To-l.From)
		}
	}
	for _, l := range lulls {
		switch refused := l.Last - l.From; {
		case !s.Steady(): // A request without a call may have been served from a cache.
		case refused < high:
			low = max(low, refused)
		case refused > high*3/2:
			c.Grows = true
		}
	}
	if c.Seen, c.Low, c.High = true, audit.Duration(low), audit.Duration(high); s.Steady() {
		c.After = (c.Low + c.High) / 2
	} else {
		c.After = c.High
	}
	return c, rounds
}

// Threshold is the count of failed calls on which two or more exact openings all agree, or 0.
func Threshold(openings []audit.Streak) int {
	var counts []int
	for _, o := range openings {
		if o.Exact {
			counts = append(counts, o.Calls)
		}
	}
	if len(counts) < 2 || slices.Min(counts) != slices.Max(counts) {
		return 0
	}
	return counts[0]
}

// HealthyCalls counts the successes of the last while, which a breaker that goes by rate sets against failures.
func (s *Subject) HealthyCalls(h *history.History, while time.Duration) int {
	return len(slices.DeleteFunc(s.calls(h, span{h.End - while, never}), func(c history.Call) bool { return !succeeded(c) }))
}
