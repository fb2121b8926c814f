package audit

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
)

// crowdable reports whether many requests can be sent at once, and their calls counted.
func (s *subject) crowdable() bool { return s.countable() && s.light() && !s.heavy && s.Burst > 1 }

// tryCrowd repeats its burst until the count is known, or has been seen not to repeat.
func tryCrowd(s *subject) {
	const mostBursts, heavyBacklog = 5, 8 * time.Second
	for range mostBursts {
		began := time.Now()
		s.crowd(history.StepBurst, "a burst")
		if !s.recover() {
			return
		}
		s.awaitIdle(began)
		if time.Since(began) > heavyBacklog+s.cooldown() {
			s.heavy = true
			s.note("%s took %v to work off a burst, so it got no more of them.", s.Traffic, time.Since(began).Round(time.Second))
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

// awaitIdle waits until the target has stopped calling for requests whose senders have given up, since those calls
// would meet the next experiment's fault.
func (s *subject) awaitIdle(began time.Time) {
	const quiet = time.Second
	s.await(s.Wait/3, func(audit.Observation) (idle bool) {
		s.inspect(func(h *history.History) {
			gaveUp := slices.ContainsFunc(h.Requests, func(r history.Request) bool { return r.Due > h.End-time.Since(began) && r.Outcome == history.TimedOut })
			idle = !gaveUp || !slices.ContainsFunc(h.Calls, func(c history.Call) bool { return c.Start > h.End-quiet && c.Role() != history.Wait })
		})
		return idle
	})
}
