package assert

import (
	"time"

	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/stats"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// promise is the time that a call said was left, and the part of the budget that had certainly passed.
type promise struct {
	pos  int
	left time.Duration
	used timeline.Span
}

// promiseTally holds the times that calls promised against the budget.
type promiseTally struct {
	*DeadlinePropagates
	q      *inquiry
	lane   *timeline.Lane
	owners timeline.Ownership
	flight *timeline.Flight

	lefts []time.Duration
	// first is each request's first promise.
	first map[int32]promise
	// over are a little beyond the budget, and unclear counts those that fit for only some of the requests in flight.
	over    []promise
	unclear int
}

// add objects to a promise that is enough by itself to fail the check.
func (t *promiseTally) add(pos int, left time.Duration) finding {
	t.lefts = append(t.lefts, left)
	now, owner := t.lane.Call(pos).Start, t.owners.Of(pos)
	oldest, newest := t.flight.SentAround(now)
	certain := owner != timeline.None && t.lane.Links[pos].Tie.Certain()
	if owner != timeline.None {
		oldest = t.q.Sent(owner)
	}
	if certain {
		newest = oldest
	}
	p := promise{pos: pos, left: left, used: timeline.Span{From: newest, To: now}}
	least, most := t.excess(left, p.used), t.excess(left, timeline.Span{From: oldest, To: now})
	switch {
	case left > t.Budget, least > timeline.Reaction, certain && t.stale(owner, p):
		return t.broken(p)
	case least > 0:
		t.over = append(t.over, p)
	case most > timeline.Reaction, most > 0 && owner == timeline.None:
		t.unclear++
	}
	return finding{}
}

// excess is how far a promise goes beyond the budget. The way to the target and on to the proxy is not the target's to count.
func (t *promiseTally) excess(left time.Duration, used timeline.Span) time.Duration {
	way := min(t.lane.Lead(), timeline.Reaction) + timeline.Blur + t.q.Stalled(used)
	return left + max(0, used.Length()-way) - t.Budget
}

// stale reports whether a request repeats its first promise, although the time since then has made it too large.
func (t *promiseTally) stale(request int32, p promise) bool {
	first, again := t.first[request]
	if !again {
		t.first[request] = p
	}
	return again && p.left >= first.left && p.left+p.used.To-first.used.To > t.Budget+timeline.Blur
}

func (t *promiseTally) broken(p promise) finding {
	t.q.citeCall(t.lane, p.pos)
	t.q.measureTime("most_left", p.left)
	return fail("A call to %s said that %s were left, when %s of the %s budget had passed. The target seems to send a fixed timeout, or to have a larger budget.",
		t.Proxy, say.Time(p.left), say.Time(p.used.Length()), say.Time(t.Budget))
}

func (t *promiseTally) verdict() finding {
	q, calls := t.q, len(t.lefts)
	q.count("calls", calls)
	switch {
	// A busy target reads some requests late, but not one in four.
	case len(t.over) >= 3 && len(t.over)*4 >= calls:
		return q.atEnd(t.broken(t.over[0]))
	case calls == 0:
		return unsure("No request called %s in this phase, so there was no deadline to read.", t.Proxy)
	case t.unclear > 0:
		return q.untied(t.unclear, t.Proxy, q.window, calls-t.unclear)
	}
	sample := stats.Sort(t.lefts)
	q.measureTime("least_left", sample.Min())
	q.measureTime("most_left", sample.Max())
	return pass("Each of %s to %s carried a time left, %s, that fitted into the rest of the %s budget.",
		say.Count(calls, "call"), t.Proxy, say.Range(sample.Min(), sample.Max()), say.Time(t.Budget))
}
