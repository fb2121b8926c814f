package audit

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert/internal/facts"
)

// Breaker is whether requests stopped calling a dependency that failed.
type Breaker struct {
	// Fault is the one that opened it, or empty if it was not seen to open.
	Fault Fault `json:"opened_by,omitempty"`
	// Withstood are the failures that did not open it.
	Withstood []Streak `json:"withstood,omitempty"`
	// Openings are the failures that did, each after a different healthy history.
	Openings []Streak  `json:"openings,omitempty"`
	Cooldown *Cooldown `json:"cooldown,omitempty"`
	// Threshold is the count of failed calls on which the openings agree, or 0 if they do not.
	Threshold int    `json:"threshold,omitempty"`
	Probes    *Limit `json:"probes,omitempty"`
	// Copies is the number of workers or replicas that each have a breaker, if several do. The counts are those of one.
	Copies int `json:"copies,omitempty"`
}

// Opened reports whether a breaker was seen to open.
func (b *Breaker) Opened() bool { return b != nil && b.Fault != "" }

// MostCalls is the most failed calls that it took to open.
func (b *Breaker) MostCalls() (most int) {
	for _, o := range b.Openings {
		most = max(most, o.Calls)
	}
	return most
}

// Streak is a run of failed calls.
type Streak struct {
	Fault    Fault    `json:"fault"`
	Calls    int      `json:"calls"`
	Requests int      `json:"requests"`
	Took     Duration `json:"took_ms"`
	// Exact means that requests went one at a time, so that no call was on its way when the breaker opened.
	Exact bool `json:"exact"`
}

// Cooldown is the time from a breaker's opening to its first probe.
type Cooldown struct {
	Seen bool `json:"seen"`
	// After lies between Low and High. If no probe was seen, it is how long one was awaited.
	After Duration `json:"after_ms"`
	Low   Duration `json:"low_ms"`
	High  Duration `json:"high_ms"`
	// Grows means that it was longer after a failed probe.
	Grows bool `json:"grows,omitempty"`
}

// streak is a Streak, and what followed it.
type streak struct {
	Streak
	// quiet are the periods without calls, from the first that shows an open breaker.
	quiet []facts.QuietPeriod
	// heldBack means that most requests went without a call, whether or not enough did in a row to show a breaker.
	heldBack bool
	// copies are the attempts of the step, divided by the worker and the replica that they went between.
	copies [][]*facts.Call
}

func (s streak) opened() bool { return len(s.quiet) > 0 }

func (s streak) stoppedAfter() int {
	if s.opened() {
		return s.Calls
	}
	return 0
}

// divide groups calls by worker and replica. A process that makes a single call, as under CGI, keeps no state of its own.
func (e *excerpt) divide(calls []*facts.Call) (groups [][]*facts.Call) {
	type ends struct {
		worker  int32
		replica string
	}
	places, byWorker := map[ends]int{}, e.Workers(facts.Never) != nil
	for _, call := range calls {
		key := ends{replica: call.Replica}
		if byWorker {
			key.worker = call.Worker
		}
		if _, known := places[key]; !known {
			places[key], groups = len(groups), append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], call)
	}
	return groups
}

func (e *excerpt) streak() streak {
	attempts := slices.DeleteFunc(e.calls(), func(c *facts.Call) bool { return !c.Attempt() && !c.Preliminary() || !c.Hit })
	s := streak{Streak: Streak{Fault: e.fault, Calls: len(attempts)}, copies: e.divide(attempts)}
	until := e.window.To
	if len(attempts) > 0 && !e.subject.Healthy.Background {
		b, failing := e.Breaker(e.chosen), facts.Span{From: attempts[0].From, To: e.window.To}
		share, _ := b.Flowing(failing)
		s.heldBack = b.Signs(failing).Seen() >= facts.MinSample && share < b.Usual.Share()/2
		periods := b.QuietPeriods(failing)
		if first := slices.IndexFunc(periods, facts.QuietPeriod.Open); first >= 0 {
			// Shorter periods before it, with only a probe between, were the breaker's too.
			for first > 0 && periods[first-1].Room && periods[first-1].Next == periods[first].Before {
				first--
			}
			s.quiet = slices.DeleteFunc(periods[first:], func(p facts.QuietPeriod) bool { return !p.Room })
			until, s.Calls = s.quiet[0].From, 0
			for _, calls := range s.copies {
				s.Calls = max(s.Calls, countBefore(calls, until))
			}
		}
	}
	s.Requests = len(slices.Collect(e.SentIn(facts.Span{From: e.window.From, To: until}, e.chosen)))
	s.Took, s.Exact = Duration(until-e.window.From), e.oneAtATime().To >= until
	return s
}

func countBefore(calls []*facts.Call, t facts.Time) int {
	if i := slices.IndexFunc(calls, func(c *facts.Call) bool { return c.From >= t }); i >= 0 {
		return i
	}
	return len(calls)
}

// round is the time from one breaker's last failure to its next probe.
type round struct {
	// probed is when that came, and refused when the last request before it was turned away. Both count from the failure.
	probed, refused time.Duration
}

// rounds has those that ended in a probe.
func (s streak) rounds() (rounds []round) {
	for _, calls := range s.copies {
		var ended facts.Time
		for i := 1; i < len(calls); i++ {
			ended = max(ended, calls[i-1].To)
			between := facts.Span{From: ended, To: calls[i].From}
			last := slices.IndexFunc(s.quiet, func(p facts.QuietPeriod) bool { return between.Has(p.Last.Sent) })
			if i >= s.Calls && last >= 0 {
				rounds = append(rounds, round{between.Length(), s.quiet[last].Last.Sent - ended})
			}
		}
	}
	// Calls that were on their way blur the moment of the opening, which matters only to a short cooldown.
	const blurred = 5 * time.Second
	if !s.Exact && len(s.copies) == 1 && len(rounds) > 0 && rounds[0].probed < blurred {
		return rounds[1:]
	}
	return rounds
}

// cooldown takes the earliest probe for the upper bound, since a probe proves that the cooldown is over.
func (e *excerpt) cooldown(s streak) (c Cooldown, count int) {
	rounds := s.rounds()
	if len(rounds) == 0 {
		last := s.quiet[len(s.quiet)-1]
		waited := Duration(last.Last.Sent - last.From)
		return Cooldown{After: waited, Low: waited}, 0
	}
	high := slices.MinFunc(rounds, func(a, b round) int { return int(a.probed - b.probed) }).probed
	c = Cooldown{Seen: true, After: Duration(high), High: Duration(high)}
	if e.subject.Healthy.Cached || len(s.copies) > 1 {
		return c, len(rounds) // A request without a call may have met the cache, or another breaker.
	}
	for _, r := range rounds {
		if r.refused < high {
			c.Low = max(c.Low, Duration(r.refused))
		}
		c.Grows = c.Grows || r.refused > high*3/2
	}
	c.After = (c.Low + c.High) / 2
	return c, len(rounds)
}

func (e *excerpt) observeBreaker(o *Observation) {
	s := e.streak()
	if !s.opened() {
		return
	}
	o.Opened, o.Open = true, s.quiet[len(s.quiet)-1].Next == nil && o.Quiet > 0
	o.Cooldown, o.Rounds = e.cooldown(s)
	calls := e.calls()
	o.QuietFor = e.End - calls[len(calls)-1].To
}

func (s *subject) addStreak(e *excerpt) {
	found := e.streak()
	if found.Calls == 0 || found.heldBack && !found.opened() {
		return
	}
	if s.Breaker == nil {
		s.Breaker = &Breaker{}
	}
	b := s.Breaker
	if !found.opened() {
		if len(b.Openings) == 1 && b.Fault == e.fault && found.Calls > b.MostCalls() {
			*b = Breaker{Withstood: b.Withstood} // An opening that does not repeat was something else.
		}
		if !b.Opened() {
			b.Withstood = append(b.Withstood, found.Streak)
		}
		return
	}
	b.Fault, b.Openings = e.fault, append(b.Openings, found.Streak)
	b.Threshold = threshold(b.Openings)
	if len(found.copies) > max(b.Copies, 1) {
		b.Copies = len(found.copies)
	}
	if b.Cooldown == nil {
		cooldown, _ := e.cooldown(found)
		b.Cooldown = &cooldown
	}
}

// threshold is the count of failed calls on which two or more exact openings all agree, or 0.
func threshold(openings []Streak) int {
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

// addProbes keeps the higher count, since a busy machine can only let fewer through.
func (s *subject) addProbes(e *excerpt) {
	b := e.burst()
	if !s.Breaker.Opened() || b.Calls == 0 || !b.sound || s.Breaker.Probes != nil && s.Breaker.Probes.Calls >= b.Calls {
		return
	}
	probes := b.Limit
	probes.Seen = b.Calls < b.Sent
	if probes.Seen && s.Breaker.Copies > 1 {
		probes.Calls = b.perCopy
	}
	s.Breaker.Probes = &probes
}
