package infer

import (
	"math"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/audit"
)

// ReleaseGrace is how long after giving up on a call the target may take to close it.
const ReleaseGrace = 500 * time.Millisecond

// ownTimeoutMargin tells a hang-up that the traffic's own timeout caused from one that came before it.
const ownTimeoutMargin = 20 * time.Millisecond

// FirstWait is how the target dealt with the first call of a phase that hung. It has no samples if there was none.
func (s *Subject) FirstWait(h *history.History, phase string) audit.Timeout {
	all := s.exchanges(h, spanOf(h, phase))
	i := slices.IndexFunc(all, func(e exchange) bool { return slices.ContainsFunc(e.calls, faulted) })
	if i < 0 {
		return audit.Timeout{}
	}
	e := all[i]
	call := e.calls[slices.IndexFunc(e.calls, faulted)]
	hungUp, answered := never, never
	if call.Outcome == history.CallerLeft && (e.Outcome != history.TimedOut || call.End < e.End-ownTimeoutMargin) {
		hungUp = call.End
	}
	if e.Outcome == history.Answered || e.Outcome == history.Failed {
		answered = e.End
	}

	t := audit.Timeout{Samples: 1}
	t.Detached = answered < call.Start || answered < hungUp-ownTimeoutMargin && answered-e.Sent < 3*s.RequestP50.D()+ownTimeoutMargin
	gaveUp, watched := min(hungUp, answered), min(orNever(e.End), h.End)
	if series := s.series(e); t.Detached {
		gaveUp, watched = hungUp, h.End
	} else if answered != never && hungUp-answered > ReleaseGrace && len(series) > s.repeats {
		// It left the call connected, so its next attempt shows when it gave up.
		gaveUp = series[s.repeats].Start
	}
	if t.Seen = gaveUp != never; t.Seen {
		t.After, t.Released = audit.Duration(gaveUp-call.Start), hungUp-gaveUp <= ReleaseGrace
	} else {
		t.After = audit.Duration(watched - call.Start)
	}
	return t
}

// Timeout sums up waits, of which the first was watched to its end.
func (s *Subject) Timeout(waits []audit.Timeout) *audit.Timeout {
	t := waits[0]
	if t.Seen {
		var seen []audit.Duration
		for _, w := range waits {
			if w.Seen {
				seen, t.Released = append(seen, w.After), t.Released || w.Released
			}
		}
		t.After, t.Samples = quantile(seen, 0.5), len(seen)
	}
	t.Suggested = audit.Duration(RoundUp(max(3*s.CallP99.D(), 100*time.Millisecond)))
	return &t
}

// RoundUp gives the next duration that a person would write, such as 300ms, 750ms or 2s.
func RoundUp(d time.Duration) time.Duration {
	decade := time.Duration(math.Pow10(int(math.Log10(float64(max(d, 100*time.Millisecond))))))
	step := decade / 2
	return (d + step - 1) / step * step
}

// Crowd counts the calls that hung at once in a phase whose requests were all sent together. It looks no further
// than patience past the first call, since a call that times out makes room for another. It reports whether
// waiting longer would change nothing.
func (s *Subject) Crowd(h *history.History, phase string, sent int, patience time.Duration) (l audit.Limit, settled bool) {
	during := spanOf(h, phase)
	l.Sent = sent
	calls, until := s.calls(h, during), never
	if len(calls) > 0 {
		until = calls[0].Start + patience
	}
	for _, c := range calls {
		until = min(until, orNever(c.End))
	}
	for _, c := range calls {
		if c.Start < until && faulted(c) {
			l.Calls++
		}
	}
	for _, r := range s.requests(h, during) {
		if orNever(r.End) < until {
			l.Refused++
		}
	}
	l.Seen = l.Calls > 0 && l.Calls < sent
	l.Refused = min(l.Refused, max(sent-l.Calls, 0))
	return l, h.End >= until || l.Calls+l.Refused >= sent && (l.Calls >= sent || !s.detached)
}

// Limit sums up crowds, and reports whether they settle it. A busy machine can only let fewer calls through, so a
// limit is the highest count, once it has come twice.
func Limit(crowds []audit.Limit) (l audit.Limit, settled bool) {
	times := 0
	for _, crowd := range crowds {
		if crowd.Calls > l.Calls || times == 0 {
			l, times = crowd, 0
		}
		if crowd.Calls == l.Calls {
			times, l.Refused = times+1, max(l.Refused, crowd.Refused)
		}
	}
	l.Seen = l.Seen && times > 1
	return l, l.Seen || l.Calls >= l.Sent
}
