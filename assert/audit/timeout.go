package audit

import (
	"math"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/internal/facts"
)

// Timeout is how long the target waited for a call that hung.
type Timeout struct {
	Seen bool `json:"seen"`
	// After is the median wait or, if none was seen to end, how long one was watched.
	After   Duration `json:"after_ms"`
	Samples int      `json:"samples"`
	// Released means that the target closed the call as it gave up.
	Released bool `json:"released"`
	// Detached means that requests were answered without waiting for the call.
	Detached  bool     `json:"detached,omitempty"`
	Suggested Duration `json:"suggested_ms"`
}

// releaseGrace is how long after giving up on a call the target may take to close it.
const releaseGrace = 500 * time.Millisecond

// stalls gives the target all the time there was to give up.
func (e *excerpt) stalls() []facts.Stall {
	return e.statements().Stalls(facts.StallQuery{Window: e.faulted, Chosen: e.chosen, Within: e.faulted.Length() + time.Second})
}

// stall is how the target dealt with the first call that was kept waiting. It has no samples if there was none.
func (e *excerpt) stall() Timeout {
	stalls := slices.DeleteFunc(e.stalls(), func(s facts.Stall) bool {
		return s.Call.Background() && !e.subject.Healthy.Background && !e.subject.opaque()
	})
	if len(stalls) == 0 {
		return Timeout{}
	}
	s := stalls[max(slices.IndexFunc(stalls, func(s facts.Stall) bool { return s.Waiter != nil }), 0)]
	closed := facts.Never
	if s.Call.Ending != facts.StillOpen {
		closed = s.Call.To
	}
	gaveUp, watched := facts.Never, min(s.Call.To, e.faulted.To)
	// A cache answers at once and refreshes its page afterwards, and a busy machine makes that look like a short wait.
	fromCache := e.subject.Healthy.Cached && s.Waiter != nil && s.Waiter.Answered() && s.Waiter.Usual() &&
		s.Waiter.End-s.From < facts.ReactionTime && s.Waiter.End < closed-facts.ClockSlack
	switch {
	case fromCache:
		gaveUp = closed
	case s.Ending == facts.GivenUp:
		gaveUp = s.GaveUp
	case e.fault == SlowQuery && s.Call.Ending == facts.Completed:
		gaveUp = closed // The server's own statement timeout fired, or the target called the statement off.
	}
	t := Timeout{Samples: 1, Seen: gaveUp < e.faulted.To}
	waited := s.Ending == facts.GivenUp && s.By == facts.ByAnswering
	t.Detached = s.Waiter == nil || fromCache || !waited && s.Waiter.Answered() && s.Waiter.Fast() && s.Waiter.End < watched-facts.ClockSlack
	if t.Seen {
		t.After, t.Released = Duration(gaveUp-s.From), closed-gaveUp <= releaseGrace
		return t
	}
	if !t.Detached && s.Waiter.Answered() {
		return Timeout{} // Something ended the wait, but what is not clear.
	}
	if !t.Detached {
		watched = min(watched, s.Waiter.End)
	}
	t.After = Duration(watched - s.From)
	return t
}

// sumTimeouts relies on the first wait having been watched to its end.
func (s *subject) sumTimeouts() *Timeout {
	if len(s.timeouts) == 0 {
		return nil
	}
	t := s.timeouts[0]
	if t.Seen {
		var waits []time.Duration
		for _, sample := range s.timeouts {
			if sample.Seen {
				waits, t.Released = append(waits, sample.After.D()), t.Released || sample.Released
			}
		}
		t.After, t.Samples = Duration(facts.Sorted(waits).Median()), len(waits)
	}
	// Three times the p99 leaves room for a bad day, and no timer is worth setting below 100ms.
	t.Suggested = max(3*s.Healthy.CallP99, Duration(100*time.Millisecond)).RoundUp()
	return &t
}

// RoundUp gives the next duration that a person would write, such as 300ms, 750ms or 2s.
func (d Duration) RoundUp() Duration {
	decade := Duration(math.Pow10(int(math.Log10(float64(max(d.D(), 100*time.Millisecond))))))
	step := decade / 2
	return (d + step - 1) / step * step
}
