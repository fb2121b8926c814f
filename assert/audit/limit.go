package audit

import (
	"slices"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/internal/facts"
)

// Limit is how many calls were let through when Sent requests came at once.
type Limit struct {
	Seen  bool `json:"seen"`
	Calls int  `json:"calls"`
	Sent  int  `json:"sent"`
	// Refused are the requests that were answered meanwhile; the others waited.
	Refused int `json:"refused"`
	// Each, if set, is the number of workers or replicas that each have a limit of Calls.
	Each int `json:"each,omitempty"`
	// Unsteady are the counts of bursts that did not agree, so that nothing was measured.
	Unsteady []int `json:"unsteady,omitempty"`

	proof assert.Evidence
}

// burst is what one burst showed.
type burst struct {
	Limit
	// perCopy is the most calls of one worker or to one replica, and full how many of them had that many.
	perCopy, full int
	// sound means that the target had the time to make every call that it was going to.
	sound bool
}

func (e *excerpt) burst() burst {
	b, calls := burst{Limit: Limit{proof: e.proof(nil)}}, e.struck()
	for _, request := range e.requests() {
		if e.subject.Healthy.Cached && request.Usual() {
			continue
		}
		b.Sent++
		if request.Outcome != facts.Pending {
			b.Refused++
		}
	}
	b.Calls = e.peak(calls)
	b.Refused = min(b.Refused, max(b.Sent-b.Calls, 0))
	for _, own := range e.divide(calls) {
		switch peak := e.peak(own); {
		case peak > b.perCopy:
			b.perCopy, b.full = peak, 1
		case peak == b.perCopy:
			b.full++
		}
	}
	// Requests that wait may be behind a limit, or only behind a busy CPU. A limit stops the calls well before the end.
	_, starved := e.Starved(e.window)
	stopped := len(calls) > 0 && calls[len(calls)-1].From < e.window.To-e.window.Length()/3
	b.sound = b.Calls+b.Refused >= b.Sent || stopped && starved+e.RunnerStalled(e.window) < e.window.Length()/3
	return b
}

func (e *excerpt) peak(calls []*facts.Call) int {
	var spans []facts.Span
	for _, call := range calls {
		spans = append(spans, e.Occupied(call))
	}
	peak, _ := facts.NewGauge(spans).Peak()
	return peak
}

// sumBursts takes the highest count for a limit once it has repeated, since a busy machine can only let fewer through.
func sumBursts(bursts []burst) *Limit {
	bursts = slices.DeleteFunc(slices.Clone(bursts), func(b burst) bool { return b.Calls == 0 })
	if len(bursts) == 0 {
		return nil
	}
	highest := slices.MaxFunc(bursts, func(a, b burst) int { return a.Calls - b.Calls })
	perCopy := slices.MaxFunc(bursts, func(a, b burst) int { return a.perCopy - b.perCopy }).perCopy
	limit := highest.Limit
	// Requests that are turned away show a limit more surely than those that wait.
	needed := 3
	if limit.Calls+limit.Refused >= limit.Sent {
		needed = 2
	}
	repeats := func(agrees func(burst) bool) bool {
		return len(slices.DeleteFunc(slices.Clone(bursts), func(b burst) bool { return !b.sound || !agrees(b) })) >= needed
	}
	switch {
	case limit.Calls >= limit.Sent:
	case repeats(func(b burst) bool { return b.perCopy == perCopy && b.full > 1 }):
		limit.Seen, limit.Each, limit.Calls = true, (limit.Calls+perCopy-1)/perCopy, perCopy
	case repeats(func(b burst) bool { return b.Calls == limit.Calls }):
		limit.Seen = true
	default:
		for _, b := range bursts {
			limit.Unsteady = append(limit.Unsteady, b.Calls)
		}
	}
	return &limit
}
