package facts

import (
	"time"

	"github.com/chaos/chaos/assert/history"
)

// Stall is one time that a call was kept waiting.
type Stall struct {
	// Span ends when the caller left, the call went on, or the recording stopped.
	Span
	// Call is nil for an attempt to connect that the proxy could not see.
	Call *Call
	// Waiter is the request that waited on it, as far as is known, or nil.
	Waiter *Request
	Ending StallEnding
	// GaveUp is when the target hung up, tried again or answered, or Never if that is not known. By tells which.
	GaveUp Time
	By     GivingUp
	// Left is the latest that the target can have hung up or answered, where that is known, or else Never.
	Left Time

	attribution Attribution
	// stalled is false for a call that is only noted because it may repeat one that was.
	stalled bool
	hungUp  bool
	retried Time
}

// StallEnding is what came of a stall.
type StallEnding uint8

// The endings of a stall.
const (
	EndedEarly       StallEnding = iota // by other means, before the target had to act
	GivenUp                             // in time
	Overdue                             // not in time
	Unawaited                           // not in time, and no request was waiting on it
	FreedByTraffic                      // when the traffic gave up on the request
	FreedByCrash                        // when the target died
	AfterTrafficLeft                    // the traffic gave up on the request earlier, so that the cause is unclear
	WaiterUnknown                       // it stayed connected, and which request waited on it is unclear
	WaitUnclear                         // it stayed connected, and the usual latency hides whether a request waited
)

// GivingUp is how the target gave up.
type GivingUp uint8

// The ways of giving up.
const (
	ByHangingUp GivingUp = iota
	ByRetrying
	ByAnswering
)

// StallQuery says which stalls to look at, and how.
type StallQuery struct {
	Window Span
	Chosen TrafficSet
	// Within is how long the target may wait.
	Within time.Duration
	// WithoutFault counts the calls that no fault hit too, for a phase in which the dependency itself is slow.
	WithoutFault bool
	// MustHangUp accepts no other way of giving up.
	MustHangUp bool
}

// Stalls returns those that began in the window, in order. Select the dependency with EachStatement.
func (d *Dependency) Stalls(q StallQuery) []Stall {
	// Calls just after the window may repeat one in it.
	watched := Span{q.Window.From, q.Window.To + q.Within}
	var all []Stall
	if d.Opaque {
		all = d.connectionStalls(watched)
	} else {
		all = d.callStalls(watched, q.WithoutFault)
	}
	reader := newStallReader(d, q, all)
	found := all[:0]
	for _, s := range all {
		if s.stalled && q.Window.Has(s.From) && (!s.attribution.Certain() || q.Chosen.Has(s.Waiter)) {
			reader.findEnding(&s)
			found = append(found, s)
		}
	}
	return found
}

func newStall(span Span, call *Call) Stall {
	return Stall{Span: span, Call: call, GaveUp: Never, Left: Never, retried: Never}
}

func (d *Dependency) callStalls(watched Span, withoutFault bool) []Stall {
	all := make([]Stall, 0, len(d.Begun(watched)))
	for _, call := range d.Begun(watched) {
		s := newStall(call.Span, call)
		s.Waiter, s.attribution, s.hungUp = call.Request, call.Attribution, call.Ending == CallerLeft
		switch holds := call.Holds(); {
		case call.Role() == history.Wait, call.upkeep() && !call.Troubled && call.Length() < ReactionTime:
			continue
		case call.HitBy.Has(Throttles):
			s.stalled = !s.hungUp || s.Length() >= ClockSlack
		case len(holds) > 0:
			if last := holds[len(holds)-1]; last.Released {
				s.To, s.hungUp = last.End, false
			}
			s.stalled = true
		case withoutFault && !call.Hit:
			// A stream that has its headers is not waiting, and nor is a call that is called off at once.
			streaming := call.Status != 0 && call.Ending != Completed && call.HasHeaders()
			s.stalled = s.Length() >= ClockSlack && !streaming
		}
		all = append(all, s)
	}
	return all
}

// connectionStalls gives each wait of a connection a request of its own, since one connection serves many.
func (d *Dependency) connectionStalls(watched Span) []Stall {
	var all []Stall
	for _, call := range d.Begun(Until(watched.To)) {
		for _, hold := range call.Holds() {
			if watched.Has(hold.Start) {
				s := newStall(d.Close(hold.Span).Clip(Until(call.To)), call)
				s.stalled, s.hungUp = true, !hold.Released && call.Ending == CallerLeft
				all = append(all, s)
			}
		}
	}
	sortBy(all, func(s Stall) Time { return s.From })
	byTiming := d.newAttributor(Until(watched.To), d.Callers)
	for i := range all {
		all[i].Waiter, all[i].attribution = byTiming.next(leastWait(all[i].Span))
	}
	return all
}

// UnseenStalls lets requests stand in for calls that never reach the proxy, or that it cannot tell from silence. Only
// a request that was held up, and was not seen to call, is taken to have waited on one. The trouble ends at until.
func (d *Dependency) UnseenStalls(q StallQuery, until Time) []Stall {
	var found []Stall
	for request := range d.SentIn(q.Window, q.Chosen.And(d.Callers)) {
		if request.Fast() || d.Called(request) && !d.Opaque {
			continue
		}
		s := newStall(Span{request.Sent + d.Lead, min(request.End, until)}, nil)
		s.Waiter, s.By = request, ByAnswering
		switch {
		case s.Length() > q.Within:
			s.Ending = Overdue
		case request.End >= until:
		case request.Answered():
			s.Ending, s.GaveUp, s.Left = GivenUp, request.End, request.End
		case request.Outcome == TimedOut:
			s.Ending = FreedByTraffic
		}
		found = append(found, s)
	}
	return found
}
