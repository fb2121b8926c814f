package audit

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
)

const (
	// Failures go on until leastFailures requests have met them, and more than there were successes in the last
	// rateWindow. Common libraries wait for 100 calls before they judge a rate.
	leastFailures = 120
	rateWindow    = 30 * time.Second
	// They last at least shortestStreak, for breakers that look at their counts only now and then, and at most longestStreak.
	shortestStreak, longestStreak = time.Second, 8 * time.Second
	// carefulTime is how long requests go one at a time, which makes the count of their calls exact.
	carefulTime = 1500 * time.Millisecond
	// hurry is the gap between requests while they are being turned away, which costs the dependency nothing.
	hurry = 5 * time.Millisecond
)

// tryBreaker fails every call until a breaker opens. If errors do not open one, resets may.
func tryBreaker(s *subject) {
	kinds := []audit.Fault{s.outage()}
	if s.outage() == audit.Unavailable {
		kinds = append(kinds, audit.Reset)
	}
	for _, kind := range kinds {
		opened := s.trip(kind, carefulTime)
		if opened {
			s.timeCooldown()
			s.countProbes()
		}
		if !s.recover() {
			return
		}
		if opened {
			s.reopen(kind)
			return
		}
	}
}

// trip fails calls until requests stop making them, or should have. It leaves the fault in place.
func (s *subject) trip(kind audit.Fault, careful time.Duration) (opened bool) {
	needed := max(leastFailures, s.recentCalls()*6/5)
	if s.Breaker.Opened() {
		needed = max(needed, s.Breaker.Openings[0].Requests*3/2)
	}
	s.inject(history.StepBreaker, kind, longestStreak)
	defer s.drain()
	for began, o := time.Now(), s.observe(); s.alive() && !o.Opened; o = s.observe() {
		switch elapsed := time.Since(began); {
		case o.Callers >= needed && elapsed > shortestStreak && o.Quiet == 0, elapsed > longestStreak && o.Quiet == 0, elapsed > 2*longestStreak:
			return false
		case o.Quiet > 0:
			s.send(s.whileTurnedAway())
		case elapsed < careful || o.Callers < 2 || !s.light():
			s.send(s.pace)
		default:
			s.overlap(s.pace)
		}
	}
	return s.alive()
}

// whileTurnedAway does not hurry behind a cache, where a request without a call is nothing special.
func (s *subject) whileTurnedAway() time.Duration {
	if s.Healthy.Cached {
		return s.pace
	}
	return hurry
}

// recentCalls counts the successes that a breaker which goes by rate sets against failures.
func (s *subject) recentCalls() (n int) {
	members := s.members()
	s.inspect(func(h *history.History) {
		for _, call := range h.Calls {
			if call.Start > h.End-rateWindow && call.Trouble == nil && slices.Contains(members, call.Proxy) {
				n++
			}
		}
	})
	return n / max(s.Healthy.Calls/max(s.Healthy.Callers, 1), 1)
}

// timeCooldown lets probes fail. The first round finds the cooldown to within a request's interval, and later ones
// send closely around that time. It returns with the breaker open.
func (s *subject) timeCooldown() {
	const mostRounds = 4
	for lastOpen := time.Now(); s.alive() && time.Since(lastOpen) < longestStreak; {
		o := s.observe()
		if o.Open {
			lastOpen = time.Now()
		}
		c := o.Cooldown
		known := c.Seen && (c.High-c.Low < c.High/25 || c.Grows || c.Low == 0 || o.Rounds >= mostRounds)
		if o.Open && (known || o.QuietFor > s.Wait) {
			return
		}
		s.send(s.gapWhileOpen(o))
	}
}

func (s *subject) gapWhileOpen(o audit.Observation) time.Duration {
	low, high := o.Cooldown.Low.D(), o.Cooldown.High.D()
	switch {
	case o.Quiet == 0 || s.Healthy.Cached:
		return s.pace
	case !o.Open:
		return hurry
	case !o.Cooldown.Seen || o.QuietFor > high:
		// A fiftieth of the time so far is all the precision that is needed.
		return min(max(o.QuietFor/50, s.pace), s.interval)
	}
	return min(max(low-o.QuietFor, (high-low)/8, hurry), s.interval)
}

// countProbes sends a burst just after the cooldown.
func (s *subject) countProbes() {
	o := s.observe()
	s.refresh()
	if !o.Open || !s.crowdable() || !s.Breaker.Opened() {
		return
	}
	if c := s.Breaker.Cooldown; c != nil && c.Seen && !c.Grows {
		s.sleep(c.High.D()*21/20 + 50*time.Millisecond - s.observe().QuietFor)
		s.crowd(history.StepProbes, "a burst of probes")
	}
}

// reopen opens the breaker again, after fewer successes than before. One that counts failures in a row opens after
// the same number, and one that goes by their rate does not.
func (s *subject) reopen(kind audit.Fault) {
	const mostTimes = 2
	for range mostTimes {
		s.refresh()
		if !s.Breaker.Opened() || countExact(s.Breaker.Openings) >= 2 {
			return
		}
		if s.trip(kind, longestStreak) {
			s.countProbes()
		}
		if !s.recover() {
			return
		}
	}
}

func countExact(openings []audit.Streak) int {
	return len(slices.DeleteFunc(slices.Clone(openings), func(s audit.Streak) bool { return !s.Exact }))
}
