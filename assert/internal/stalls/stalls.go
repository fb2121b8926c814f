// Package stalls finds the calls that were kept waiting, and works out whether and when the target gave up on each.
package stalls

import (
	"cmp"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// Stall is one time that a call was kept waiting.
type Stall struct {
	// Span ends when the caller left, the call went on, or the recording stopped.
	timeline.Span
	// Pos is the call's position in its lane, or -1 for an attempt to connect that the proxy could not see.
	Pos  int
	Fate Fate
	// GaveUp is when the target hung up, tried again or answered, or Never if that is not known.
	GaveUp timeline.Time
	// Early is the latest that it can have hung up or answered, where that is known, or else Never.
	Early timeline.Time
	By    Means
	// Waiter is the request that waited on it, as far as is known, or None.
	Waiter int32

	tie   timeline.Tie
	route int32
	// stalled is false for a call that is only noted because it may repeat one that was.
	stalled bool
	left    bool
	retried timeline.Time
}

// Fate is what came of a stall.
type Fate uint8

// The fates.
const (
	Young     Fate = iota // it ended by other means before the target had to act
	GivenUp               // in time
	Overdue               // not in time
	Unawaited             // not in time, and no request was waiting on it
	ByTraffic             // freed when the traffic gave up on the request
	ByCrash               // freed when the target died
	Deserted              // the traffic gave up on the request earlier, so that the cause is unclear
	Untied                // it stayed connected, and which request waited on it is unclear
	Masked                // it stayed connected, and the usual latency hides whether a request waited on it
)

// Means is how the target gave up.
type Means uint8

// The means.
const (
	HungUp Means = iota
	Retried
	Answered
)

// Question says which stalls to look at, and how.
type Question struct {
	Lane   *timeline.Lane
	Window timeline.Span
	Chosen timeline.Set
	Within time.Duration
	// Unprovoked counts the calls that no fault hit too, for a phase in which the dependency itself is slow.
	Unprovoked bool
	// MustHangUp accepts no other means of giving up.
	MustHangUp bool
}

// Find returns the stalls that began in the window, in order.
func Find(q Question) []Stall {
	all := q.calls()
	if q.Lane.Proxy.TCP {
		all = q.holds()
	}
	r := newReferee(q, all)
	found := all[:0]
	for _, s := range all {
		if s.stalled && q.Window.Has(s.From) && (!s.tie.Certain() || q.Chosen[q.Lane.Kind(s.Waiter)]) {
			r.decide(&s)
			found = append(found, s)
		}
	}
	return found
}

func newStall(span timeline.Span, pos int) Stall {
	return Stall{Span: span, Pos: pos, GaveUp: timeline.Never, Early: timeline.Never, retried: timeline.Never, Waiter: timeline.None}
}

// calls includes those just after the window, which may repeat one in it.
func (q Question) calls() []Stall {
	span := timeline.Span{From: q.Window.From, To: q.Window.To + q.Within}
	all := make([]Stall, 0, q.Lane.Count(span))
	for pos, call := range q.Lane.Begun(span) {
		s, link := newStall(q.Lane.CallSpan(call), pos), q.Lane.Links[pos]
		s.Waiter, s.tie, s.route, s.left = link.Owner, link.Tie, link.Route, call.Outcome == history.CallerLeft
		holds := timeline.Holds(call)
		switch {
		case q.Lane.HitBy(call, "bandwidth", "slice"):
			s.stalled = !s.left || s.Length() >= timeline.Blur
		case len(holds) > 0:
			if last := holds[len(holds)-1]; last.Released {
				s.To, s.left = last.End, false
			}
			s.stalled = true
		case q.Unprovoked && !timeline.Hit(call):
			// A stream that has its headers is not waiting, and nor is a call that is called off at once.
			s.stalled = s.Length() >= timeline.Blur && (call.Status == 0 || call.Outcome == history.CallAnswered)
		}
		all = append(all, s)
	}
	return all
}

// holds gives each wait of a TCP connection an owner of its own, since one connection serves many requests.
func (q Question) holds() []Stall {
	var all []Stall
	for pos, call := range q.Lane.Begun(timeline.Span{From: -timeline.Never, To: q.Window.To + q.Within}) {
		for _, hold := range timeline.Holds(call) {
			s := newStall(q.Lane.Close(hold.Span), pos)
			s.To = min(s.To, q.Lane.CallSpan(call).To)
			s.stalled, s.left = true, !hold.Released && call.Outcome == history.CallerLeft
			if s.From >= q.Window.From && s.From < q.Window.To+q.Within {
				all = append(all, s)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Stall) int { return cmp.Compare(a.From, b.From) })
	sweep := q.Lane.Sweep(timeline.Span{From: -timeline.Never, To: q.Window.To + q.Within}, q.Lane.Callers)
	for i := range all {
		s := &all[i]
		s.Waiter, s.tie = sweep.Tie(s.From, s.From+min(s.Length()/2, timeline.Blur))
	}
	return all
}

// Unseen stands the requests in for calls that never reach the proxy, or that it cannot tell from silence. Only a
// request that was held up, and was not seen to call, is taken to have waited on one. The trouble ends at until.
func Unseen(q Question, until timeline.Time) []Stall {
	var found []Stall
	for request := range q.Lane.SentIn(q.Window, q.Chosen.And(q.Lane.Callers)) {
		life := q.Lane.Life(request)
		if q.Lane.Fast(request) || q.Lane.Touched(request) && !q.Lane.Proxy.TCP {
			continue
		}
		s := newStall(timeline.Span{From: life.From + q.Lane.Lead(), To: min(life.To, until)}, -1)
		s.Waiter, s.By = request, Answered
		switch {
		case s.Length() > q.Within:
			s.Fate = Overdue
		case life.To >= until:
		case q.Lane.Answered(request):
			s.Fate, s.GaveUp, s.Early = GivenUp, life.To, life.To
		case q.Lane.Requests[request].Outcome == history.TimedOut:
			s.Fate = ByTraffic
		}
		found = append(found, s)
	}
	return found
}
