package audit

import (
	"time"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
)

// crowdable reports whether many requests can be sent at once, and their calls counted.
func (s *subject) crowdable() bool { return s.countable() && s.light() && s.Burst > 1 }

// tryCrowd repeats its burst until the count is known, or has been seen not to repeat.
func tryCrowd(s *subject) {
	const mostBursts = 5
	for range mostBursts {
		s.crowd(history.StepBurst, "a burst")
		if !s.recover() {
			return
		}
		s.refresh()
		if s.Limit != nil && len(s.Limit.Unsteady) == 0 {
			return
		}
	}
}

// crowd sends a burst into a hang, and ends before any call can time out. It leaves the requests in flight.
func (s *subject) crowd(purpose history.Purpose, title string) {
	longest := min(3*time.Second, s.patience/2)
	if timeout := s.timeout(); timeout > 0 {
		longest = min(longest, timeout*7/10)
	}
	window := min(700*time.Millisecond, longest)
	s.step(history.Step{Purpose: purpose, Fault: string(audit.Hang), Injected: s.faults(audit.Hang)}, title, window)
	began := time.Now()
	// Connections that come all at once go to whichever worker wakes first, so they are spread over part of the window.
	for i := range s.Burst {
		s.sleep(time.Until(began.Add(window / 3 * time.Duration(i) / time.Duration(s.Burst))))
		s.launch(0)
	}
	// A busy machine gets more time, for as long as calls keep coming.
	calls, lastGrew := 0, time.Duration(0)
	s.await(longest-time.Since(began), func(o audit.Observation) bool {
		elapsed := time.Since(began)
		if o.Burst.Calls > calls {
			calls, lastGrew = o.Burst.Calls, elapsed
		}
		return calls+o.Burst.Refused >= s.Burst && s.awaited() || elapsed > max(window, 2*lastGrew)
	})
}
