package assert

import (
	"time"

	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// sentDeadline is the time that a call said was left, and the part of the budget that had certainly passed.
type sentDeadline struct {
	call *facts.Call
	left time.Duration
	used facts.Span
}

// deadlineTally holds the deadlines that calls sent against the budget.
type deadlineTally struct {
	*DeadlinePropagates
	ev       *evaluation
	lead     time.Duration
	ownerOf  func(*facts.Call) *facts.Request
	inFlight *facts.InFlight

	lefts []time.Duration
	// first is each request's first deadline.
	first map[*facts.Request]sentDeadline
	// over are a little beyond the budget, and unclear counts those that fit for only some of the requests in flight.
	over    []sentDeadline
	unclear int
}

// add objects to a deadline that is enough by itself to fail the check.
func (t *deadlineTally) add(call *facts.Call, left time.Duration) finding {
	t.lefts = append(t.lefts, left)
	owner := t.ownerOf(call)
	oldest, newest := t.inFlight.SentAround(call.From)
	certain := owner != nil && call.Attribution.Certain()
	if owner != nil {
		oldest = owner.Sent
	}
	if certain {
		newest = oldest
	}
	sent := sentDeadline{call: call, left: left, used: facts.Span{From: newest, To: call.From}}
	least, most := t.excess(left, sent.used), t.excess(left, facts.Span{From: oldest, To: call.From})
	switch {
	case left > t.Budget, least > facts.ReactionTime, certain && t.stale(owner, sent):
		return t.tooLong(sent)
	case least > 0:
		t.over = append(t.over, sent)
	case most > facts.ReactionTime, most > 0 && owner == nil:
		t.unclear++
	}
	return finding{}
}

// excess is how far a deadline goes beyond the budget. The way to the target and on to the proxy is not the target's to count.
func (t *deadlineTally) excess(left time.Duration, used facts.Span) time.Duration {
	way := min(t.lead, facts.ReactionTime) + facts.ClockSlack + t.ev.RunnerStalled(used)
	return left + max(0, used.Length()-way) - t.Budget
}

// stale reports whether a request repeats its first deadline, although the time since then has made it too large.
func (t *deadlineTally) stale(request *facts.Request, sent sentDeadline) bool {
	first, again := t.first[request]
	if !again {
		t.first[request] = sent
	}
	return again && sent.left >= first.left && sent.left+sent.used.To-first.used.To > t.Budget+facts.ClockSlack
}

func (t *deadlineTally) tooLong(sent sentDeadline) finding {
	t.ev.citeCall(sent.call)
	t.ev.measureTime("most_left", sent.left)
	return fail("A call to %s said that %s were left, when %s of the %s budget had passed. The target seems to send a fixed timeout, or to have a larger budget.",
		t.Proxy, format.Duration(sent.left), format.Duration(sent.used.Length()), format.Duration(t.Budget))
}

func (t *deadlineTally) verdict() finding {
	ev, calls := t.ev, len(t.lefts)
	ev.count("calls", calls)
	switch {
	// A busy target reads some requests late, but not one in four.
	case len(t.over) >= 3 && len(t.over)*4 >= calls:
		return ev.provisional(t.tooLong(t.over[0]))
	case calls == 0:
		return untested("No request made an HTTP or gRPC call to %s in this phase, so there was no deadline to read.", t.Proxy)
	case t.unclear > 0:
		return unknownCallers(t.unclear, t.Proxy)
	}
	sample := facts.Sorted(t.lefts)
	ev.measureTime("least_left", sample.Min())
	ev.measureTime("most_left", sample.Max())
	return pass("Each of %s to %s carried a time left, %s, that fitted into the rest of the %s budget.",
		format.Count(calls, "call"), t.Proxy, format.Range(sample.Min(), sample.Max()), format.Duration(t.Budget))
}
