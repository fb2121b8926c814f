package audit

import (
	"slices"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
)

// Repeat is whether a call that failed was made again, after the fault was lifted.
type Repeat struct {
	Seen bool `json:"seen"`
	// After is the time from the failure to the repeat or, if none was seen, how long one was awaited.
	After Duration `json:"after_ms"`
}

func (e *excerpt) watchedRepeat() *Repeat {
	struck := e.struck()
	if len(struck) == 0 {
		return nil
	}
	if again := e.repeat(); again != nil {
		return &Repeat{Seen: true, After: Duration(again.From - struck[0].To)}
	}
	return &Repeat{After: Duration(e.window.To - struck[0].To)}
}

// repeat returns a call that did the work of the first failed one, or nil. No request is sent once the fault is lifted,
// so where requests cause all work, any call of that kind is one.
func (e *excerpt) repeat() *facts.Call {
	struck := e.struck()
	if len(struck) == 0 {
		return nil
	}
	first := struck[0]
	named := e.original(first).Requests
	for _, call := range e.calls() {
		if call.From <= first.From || call.Hit || !call.Succeeded || call.Route != first.Route {
			continue
		}
		sameRequest := slices.ContainsFunc(e.original(call).Requests, func(id int) bool { return slices.Contains(named, id) })
		if sameRequest || call.Content == first.Content && e.subject.distinct || len(named) == 0 && e.subject.Traffic != "" {
			return call
		}
	}
	return nil
}

// duplicates counts the further times that a write whose reply was lost took effect.
func (e *excerpt) duplicates() int {
	counts, most := map[*facts.Route]int{}, 0
	if !e.subject.Healthy.Background {
		for _, repeat := range e.statements().Writes(e.window, e.chosen).Duplicates {
			if repeat.Again.Forwarded {
				counts[repeat.Again.Route]++
				most = max(most, counts[repeat.Again.Route])
			}
		}
	}
	struck, again := e.struck(), e.repeat()
	if most > 0 || again == nil || again.Role() != history.Write || again.Statement != nil && again.Effect != facts.Applied {
		return most
	}
	if again.IdempotencyKey != 0 && again.IdempotencyKey == struck[0].IdempotencyKey {
		return 0
	}
	return max(mostAttempts(e.series()), 1)
}
