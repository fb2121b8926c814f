// Package attempts groups calls into the attempts of each request, and reads the pauses between them.
package attempts

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// Chain is the attempts of one request at one thing.
type Chain struct {
	Request int32
	// Calls are positions in the lane. They include replays, which Attempts leaves out.
	Calls    []int32
	Attempts int
	// Whole means that the request was answered under the phase's conditions, and can have made no other attempt.
	Whole bool
	// GaveUp means that it is whole, and that no attempt succeeded.
	GaveUp bool
}

// Chains are the attempts of the requests that were due in a window.
type Chains struct {
	*timeline.Lane
	All []Chain
	// Loose are the starts of the calls whose request is not known, and Stray counts those that no request waited for.
	Loose timeline.Moments
	Stray int
}

type member struct {
	request, route, pos int32
	print               uint64
}

// Group follows the chosen requests of the window. change is when the conditions of their phase ended.
func Group(lane *timeline.Lane, chosen timeline.Set, window timeline.Span, change timeline.Time) *Chains {
	c := &Chains{Lane: lane}
	owners, repeats := lane.Ownership(timeline.Span{From: window.From, To: change}), lane.Repeats()
	twins := twinRoutes(lane)
	members := make([]member, 0, lane.Count(window))
	for pos, call := range lane.Work(timeline.Span{From: window.From, To: timeline.Never}, chosen) {
		link := lane.Links[pos]
		m := member{request: owners.Of(pos), route: link.Route, pos: int32(pos)}
		if m.request == timeline.None || twins[m.route] {
			if call.Start < change && !link.Replay {
				c.Loose = append(c.Loose, call.Start)
			}
			if link.Tie == timeline.Background && window.Has(call.Start) {
				c.Stray++
			}
			continue
		}
		// A retry may differ in a timestamp or a nonce, so calls are told apart by content only where they must be.
		if repeats[m.route] > 1 {
			m.print = timeline.Print(call)
		}
		if chosen[lane.Kind(m.request)] && window.Has(lane.Requests[m.request].Due) {
			members = append(members, m)
		}
	}
	slices.SortFunc(members, func(a, b member) int { return cmp.Or(compareChains(a, b), cmp.Compare(a.pos, b.pos)) })
	positions, first := make([]int32, len(members)), 0
	c.All = make([]Chain, 0, len(members))
	for i, m := range members {
		if positions[i] = m.pos; i+1 == len(members) || compareChains(m, members[i+1]) != 0 {
			c.All, first = append(c.All, c.chain(m.request, positions[first:i+1], change)), i+1
		}
	}
	return c
}

func compareChains(a, b member) int {
	return cmp.Or(cmp.Compare(a.request, b.request), cmp.Compare(a.route, b.route), cmp.Compare(a.print, b.print))
}

// twinRoutes finds the routes on which a healthy request makes the very same call twice, so that a repeat is no retry.
func twinRoutes(lane *timeline.Lane) map[int32]bool {
	twins, seen := map[int32]bool{}, map[member]bool{}
	for pos, call := range lane.MadeFor(lane.Baseline, lane.Callers) {
		if link := lane.Links[pos]; link.Tie.Certain() && len(seen) < timeline.MaxMemo && lane.Succeeded(call) {
			m := member{request: link.Owner, route: link.Route, print: timeline.Print(call)}
			twins[m.route], seen[m] = twins[m.route] || seen[m], true
		}
	}
	return twins
}

func (c *Chains) chain(request int32, calls []int32, change timeline.Time) Chain {
	life := c.Life(request)
	chain := Chain{Request: request, Calls: calls, Whole: c.Answered(request) && life.To <= change && c.Loose.In(life) == 0}
	chain.GaveUp = chain.Whole
	for _, pos := range calls {
		if !c.Links[pos].Replay {
			chain.Attempts++
		}
		if call := c.Call(int(pos)); c.InTime(call, request) || c.Succeeded(call) && call.Start > life.To {
			chain.GaveUp = false
		}
	}
	return chain
}

// Pause is the wait before a retry.
type Pause struct {
	// Span starts when the attempt before ended or, if the target left that connected, when it began.
	timeline.Span
	// Retry is the position of the call that ended it.
	Retry int
	// Asked is what Retry-After asked for.
	Asked time.Duration
}

// Pauses yields the pauses of a chain in order.
func (c *Chains) Pauses(chain Chain) iter.Seq[Pause] {
	return func(yield func(Pause) bool) {
		for i := 1; i < len(chain.Calls); i++ {
			pos, before := int(chain.Calls[i]), c.Call(int(chain.Calls[i-1]))
			if c.Links[pos].Replay {
				continue
			}
			pause := Pause{Span: timeline.Span{From: before.Start, To: c.Call(pos).Start}, Retry: pos, Asked: Asked(before)}
			if end := c.CallSpan(before).To; end <= pause.To+timeline.Blur+c.Stalled(timeline.Span{From: pause.To, To: end}) {
				pause.From = min(end, pause.To)
			}
			if !yield(pause) {
				return
			}
		}
	}
}

// Asked is the wait that the answer to a call asked for.
func Asked(call *history.Call) time.Duration {
	if call.Trouble == nil {
		return 0
	}
	return call.Trouble.RetryAfter
}
