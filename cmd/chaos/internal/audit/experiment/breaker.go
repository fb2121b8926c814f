package experiment

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/audit"
	"github.com/chaos/chaos/cmd/chaos/internal/audit/infer"
)

const (
	// Failures go on until leastFailures requests have met them, and more than there were successes in the last
	// rateWindow, or for streakTime. Common libraries wait for 100 calls before they judge a rate.
	leastFailures = 120
	rateWindow    = 30 * time.Second
	streakTime    = 20 * time.Second
	// carefulTime is how long requests go one at a time before they come at the traffic's rate.
	carefulTime = 3 * time.Second
	// hurry is the gap between requests while they are being turned away, which costs the dependency nothing.
	hurry = 5 * time.Millisecond
)

// tryErrors fails every call until a breaker opens. If 503s do not open one, resets may.
func (t *trial) tryErrors() {
	if t.Crowded {
		t.try(t.outage(), 3, enough)
		return
	}
	var breaker audit.Breaker
	for _, kind := range slices.Compact([]audit.Fault{t.outage(), audit.Reset}) {
		phase, streak, opened := t.trip(kind, carefulTime)
		t.react(phase, kind, 0)
		if kind == t.outage() {
			t.outages = append(t.outages, phase)
			t.use.Retries = see(t.lab, phase, t.Retries)
			t.session.Inspect(func(h *history.History) { t.use.Fallback = t.Fallback(h, t.outages...) })
		}
		if opened {
			breaker.Fault, breaker.Openings = kind, []audit.Streak{streak}
			breaker.Cooldown = t.timeCooldown(phase)
			breaker.Probes = t.countProbes(phase, breaker.Cooldown)
		} else if streak.Calls > 0 {
			breaker.Withstood = append(breaker.Withstood, streak)
		}
		if opened || len(breaker.Withstood) > 0 {
			t.use.Breaker = new(breaker)
		}
		if !t.settle() || opened {
			return
		}
	}
}

// trip fails calls until requests stop making them, or should have. It leaves the fault in place.
func (t *trial) trip(kind audit.Fault, careful time.Duration) (phase string, streak audit.Streak, opened bool) {
	var needed int
	t.session.Inspect(func(h *history.History) { needed = max(leastFailures, t.HealthyCalls(h, rateWindow)*6/5) })
	phase = t.inject(kind.Title(), streakTime, t.fault(kind))
	began := time.Now()
	for sent := 0; t.alive() && !opened; sent++ {
		elapsed := time.Since(began)
		switch quiet := see(t.lab, phase, t.Ongoing).Quiet; {
		case quiet > 0 && t.Steady():
			t.send(hurry)
		case streak.Requests >= needed || elapsed > streakTime:
			t.inFlight.Wait()
			return phase, streak, false
		case elapsed < careful || sent < 2:
			t.send(t.interval)
		default:
			t.launch(t.interval)
		}
		t.session.Inspect(func(h *history.History) { streak, opened = t.Streak(h, phase) })
		streak.Fault = kind
	}
	t.inFlight.Wait()
	return phase, streak, opened
}

// timeCooldown lets probes fail. The first round finds the cooldown to within a request's interval, and later ones
// send closely around that time. It returns with the breaker open.
func (t *trial) timeCooldown(phase string) *audit.Cooldown {
	const mostRounds = 4
	for lastOpen := time.Now(); ; {
		var cooldown audit.Cooldown
		var rounds int
		var lull infer.Lull
		var elapsed time.Duration
		t.session.Inspect(func(h *history.History) {
			cooldown, rounds = t.Cooldown(h, phase)
			lull = t.Ongoing(h, phase)
			elapsed = h.End - lull.From
		})
		open := lull.Quiet >= t.Silence()
		if open {
			lastOpen = time.Now()
		}
		exact := cooldown.Seen && (cooldown.High-cooldown.Low < cooldown.High/25 || cooldown.Grows || rounds >= mostRounds || !t.Steady())
		if !t.alive() || open && (exact || elapsed > t.Wait) || time.Since(lastOpen) > streakTime/2 {
			return &cooldown
		}
		t.send(t.gapWhileOpen(cooldown, lull, elapsed))
	}
}

func (t *trial) gapWhileOpen(known audit.Cooldown, lull infer.Lull, elapsed time.Duration) time.Duration {
	low, high := known.Low.D(), known.High.D()
	switch {
	case lull.Quiet == 0 || !t.Steady():
		return t.interval
	case lull.Quiet < t.Silence():
		return hurry
	case !known.Seen || elapsed > high:
		return t.interval
	}
	return min(max(low-elapsed, (high-low)/8, hurry), t.interval)
}

// countProbes sends a burst just after the cooldown.
func (t *trial) countProbes(phase string, cooldown *audit.Cooldown) *audit.Limit {
	lull := see(t.lab, phase, t.Ongoing)
	if !cooldown.Seen || cooldown.Grows || lull.Quiet == 0 || !t.canCrowd() {
		return nil
	}
	t.sleep(lull.From + cooldown.High.D()*21/20 + 50*time.Millisecond - t.now())
	if probes := t.crowd("a burst of probes"); probes.Calls > 0 {
		return &probes
	}
	return nil
}

// tryReopening opens the breaker again, after fewer successes than before. One that counts failures in a row opens
// after the same number, and one that goes by their rate does not.
func (t *trial) tryReopening() {
	if !t.use.Breaker.Opened() {
		return
	}
	breaker := *t.use.Breaker
	for exact := slices.IndexFunc(breaker.Openings, func(s audit.Streak) bool { return s.Exact }) + 1; exact < 2; exact++ {
		_, streak, opened := t.trip(breaker.Fault, streakTime)
		if opened {
			breaker.Openings = append(slices.Clip(breaker.Openings), streak)
			breaker.Threshold = infer.Threshold(breaker.Openings)
			t.use.Breaker = new(breaker)
		}
		if !t.settle() || !opened {
			return
		}
	}
}

// tryShieldedRetries counts attempts that a breaker cut short. It fails one call at a time, and in the pause before
// the next sends a healthy request, which sets the breaker's count back. Without a pause that cannot be done.
func (t *trial) tryShieldedRetries() {
	const mostTries = 3
	for range mostTries {
		if r := t.use.Retries; r == nil || !r.AtLeast || r.Background || !t.use.Breaker.Opened() || t.TCP || t.Calls != t.Requests {
			return
		}
		if retries := see(t.lab, t.shieldOneRequest(), t.ShieldedRetries); retries != nil && retries.Attempts >= t.use.Retries.Attempts {
			t.use.Retries = retries
		}
		if !t.settle() {
			return
		}
	}
}

func (t *trial) shieldOneRequest() (firstPhase string) {
	once := t.fault(audit.Unavailable)
	once.First = 1
	const title = "single 503s"
	firstPhase = t.inject(title, enough, once)
	t.launch(t.interval)
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		t.inFlight.Wait()
	}()
	defer func() { <-answered }()

	for phase := firstPhase; ; phase = t.inject(title, enough, once) {
		struck := false
		t.await(t.patience, func(h *history.History) bool {
			struck = t.Struck(h, phase)
			return struck || closed(answered)
		})
		if !struck && !see(t.lab, phase, t.Struck) || !t.alive() {
			return firstPhase
		}
		if t.session.Send(t.ctx, t.Traffic); closed(answered) {
			return firstPhase
		}
	}
}
