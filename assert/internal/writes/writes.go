// Package writes finds the non-idempotent calls that repeat an earlier one.
package writes

import (
	"slices"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// Duplicate is a write and its repeat, as positions in [Findings.Fresh].
type Duplicate struct{ First, Again int }

// Findings describe the writes of a window.
type Findings struct {
	// Fresh are the writes of the whole run, without those that repeat an idempotency key.
	Fresh *timeline.Lane
	// Duplicates have one of their two calls in the window, or both.
	Duplicates []Duplicate
	// Keyed of the Writes repeat a key. Troubled ones failed or were slowed. Unclear ones may or may not be repeats.
	Writes, Keyed, Troubled, Unclear int
}

// Examine looks at the writes that may be those of the chosen requests.
func Examine(lane *timeline.Lane, chosen timeline.Set, window timeline.Span) Findings {
	var found Findings
	keys := map[uint64]bool{}
	found.Fresh = lane.Only(func(call *history.Call) bool {
		repeated := keys[call.IdempotencyKey]
		if call.IdempotencyKey != 0 && timeline.Write(call) {
			keys[call.IdempotencyKey] = true
		}
		if repeated && timeline.Write(call) && window.Has(call.Start) {
			found.Keyed++
		}
		return timeline.Write(call) && !repeated
	})
	found.Writes = found.Keyed
	e := newExaminer(found.Fresh, window)
	for pos, call := range e.Begun(timeline.Always) {
		if e.Foreign(e.Links[pos], chosen) {
			continue
		}
		first, known := e.original(pos)
		if first >= 0 && (window.Has(call.Start) || window.Has(e.Call(first).Start)) {
			found.Duplicates = append(found.Duplicates, Duplicate{first, pos})
		}
		if !window.Has(call.Start) {
			continue
		}
		found.Writes++
		troubled := e.Troubled(call)
		if troubled {
			found.Troubled++
		}
		if !known && (troubled || !e.Chatter(pos)) {
			found.Unclear++
		}
	}
	return found
}

type examiner struct {
	*timeline.Lane
	owners timeline.Ownership
	// repeats is how many writes a healthy request makes on each route, and distinct whether healthy writes all differ.
	repeats  []int
	distinct []bool

	// latest is each request's latest write, and before leads from one of its writes to the one before.
	latest []int32
	before []entry
	// failed has the writes that name no request and met trouble, by their content.
	failed map[uint64]int
}

// entry is a write of one request. Entries count from 1.
type entry struct{ pos, previous int32 }

func newExaminer(fresh *timeline.Lane, window timeline.Span) *examiner {
	e := &examiner{
		Lane: fresh, owners: fresh.Ownership(window), repeats: fresh.Repeats(),
		latest: make([]int32, len(fresh.Requests)), before: make([]entry, 1), failed: map[uint64]int{},
	}
	counts, alike, seen := make([]int, len(e.repeats)), make([]bool, len(e.repeats)), map[uint64]bool{}
	for pos, call := range fresh.Begun(fresh.Baseline) {
		if route, print := fresh.Links[pos].Route, timeline.Print(call); len(seen) < timeline.MaxMemo {
			counts[route], alike[route], seen[print] = counts[route]+1, alike[route] || seen[print], true
		}
	}
	for route, n := range counts {
		e.distinct = append(e.distinct, n >= 10 && !alike[route])
	}
	return e
}

// original returns the write that the one at a position repeats, or -1, and whether a repeat would have been found.
// It must be called in the order of positions.
func (e *examiner) original(pos int) (first int, known bool) {
	call, link, owner := e.Call(pos), e.Links[pos], e.owners.Of(pos)
	first = -1
	if link.Tie == timeline.Named {
		for request := range e.Names(call) {
			first = max(first, e.note(request, pos))
		}
		return first, true
	}
	if owner != timeline.None {
		first = e.note(owner, pos)
	}
	if !e.distinct[link.Route] {
		return first, owner != timeline.None
	}
	if earlier, repeated := e.failed[timeline.Print(call)]; repeated {
		first = earlier
	} else if e.Troubled(call) {
		e.failed[timeline.Print(call)] = pos
	}
	return first, true
}

// note adds a write to those of a request, and returns the earlier one that it repeats: one with the same content or,
// since a repeat may differ in a timestamp, a failed one, once the request has made more than a healthy one does.
func (e *examiner) note(request int32, pos int) int {
	const mostCompared = 100
	call, route := e.Call(pos), e.Links[pos].Route
	var earlier []int
	for at, n := e.latest[request], 0; at != 0 && n < mostCompared; at, n = e.before[at].previous, n+1 {
		if other := int(e.before[at].pos); e.Links[other].Route == route {
			earlier = append(earlier, other)
		}
	}
	e.before = append(e.before, entry{int32(pos), e.latest[request]})
	e.latest[request] = int32(len(e.before) - 1)

	i := slices.IndexFunc(earlier, func(other int) bool { return timeline.Print(e.Call(other)) == timeline.Print(call) })
	if i < 0 && len(earlier) >= e.repeats[route] {
		i = slices.IndexFunc(earlier, func(other int) bool { return e.Troubled(e.Call(other)) })
	}
	if i < 0 {
		return -1
	}
	return earlier[i]
}
