package facts

import (
	"slices"
	"sync"

	"github.com/chaos/chaos/assert/history"
)

// stallReader works out how stalls ended.
type stallReader struct {
	*Dependency
	StallQuery
	// everyone holds the requests of all traffic, waiters those that were held up and answered, and unanswered those
	// of the calling traffic that ended without an answer.
	everyone, waiters, unanswered *InFlight
	// possibleWaiters may or may not have waited. Finding them compares bodies, and is seldom needed.
	possibleWaiters func() *InFlight
	// fansOut means that a request makes several calls even when all is well.
	fansOut bool
	// extraCalls are the starts of the calls that no request can be found for, and that may therefore be retries.
	extraCalls map[*Route]Moments
	// orderHolds means that InOrder can be trusted.
	orderHolds bool
}

func newStallReader(d *Dependency, q StallQuery, all []Stall) *stallReader {
	span, usual := Until(q.Window.To), d.Usage(d.Baseline, d.Callers)
	r := &stallReader{Dependency: d, StallQuery: q, fansOut: usual.FanOut() > 1, unanswered: d.InFlight(span, d.Callers, unanswered)}
	if !q.MustHangUp {
		r.everyone = d.InFlight(span, d.Direct(), nil)
		r.waiters = d.InFlight(span, d.Callers, func(request *Request) bool { return request.Answered() && request.heldUp() })
		r.possibleWaiters = sync.OnceValue(func() *InFlight { return d.InFlight(span, d.Callers, mayHaveWaited) })
		r.findRetries(all)
		r.findExtraCalls(all)
		// A request that a cache serves would take the turn of one that calls, and so would an extra call.
		r.orderHolds = len(r.extraCalls) == 0 && r.everyWaiterCalled(all) && (d.Opaque || usual.Calling == 0 || usual.AlwaysCalls())
	}
	return r
}

// unanswered reports whether a request ended without an answer. A command that fails was answered with an error,
// unless it exits as curl and timeout do when their own time is up.
func unanswered(request *Request) bool {
	if request.Answered() && request.Traffic.Kind == history.CommandTraffic {
		return slices.Contains([]string{"28", "124"}, request.Response.Whole().Header.Get("Exit-Code"))
	}
	return !request.Answered() && request.Outcome != Pending
}

// mayHaveWaited is true of a request that took the usual time and got an unusual answer, as when the timeout is about
// as long as a healthy request.
func mayHaveWaited(request *Request) bool {
	return request.Answered() && request.Life().Length() >= ClockSlack && !request.heldUp() && !request.Usual()
}

func (r *stallReader) findEnding(s *Stall) {
	deadline := s.From + r.Within
	if s.hungUp && s.To <= deadline {
		s.Ending = r.whyHungUp(s)
		if s.Ending != GivenUp {
			return
		}
		s.GaveUp, s.Left = s.To, s.To
		if answered := s.waiterAnswered(); !r.MustHangUp && s.attribution.Certain() && answered < s.To-ClockSlack {
			s.GaveUp, s.Left, s.By = answered, answered, ByAnswering
		}
		return
	}
	limit := deadline
	if s.To <= deadline {
		// What happens as the stall ends may be its effect.
		limit = s.To - ClockSlack
	}
	s.Ending = Overdue
	if !r.MustHangUp && !r.Inbound {
		s.Ending = r.movedOn(s, limit)
	}
	switch {
	case s.Ending == GivenUp:
	case s.To <= deadline && r.diedBy(s.To):
		s.Ending = FreedByCrash
	case s.To <= deadline:
		s.Ending = EndedEarly
	case s.hungUp && s.To < s.GaveUp && r.whyHungUp(s) == GivenUp:
		s.GaveUp, s.By = s.To, ByHangingUp
	}
}

// whyHungUp is GivenUp if that was the target's own doing.
func (r *stallReader) whyHungUp(s *Stall) StallEnding {
	switch {
	case r.Inbound:
		return FreedByTraffic
	case r.diedBy(s.To):
		return FreedByCrash
	case r.beingKilled(s.To):
		return EndedEarly
	}
	justBefore := Span{
		From: s.To - ReactionTime - r.RunnerStalled(s.Span),
		To:   s.To + ClockSlack + r.RunnerStalled(Span{s.To, s.To + ReactionTime}),
	}
	request := s.Waiter
	if !s.attribution.Certain() {
		request = r.unanswered.endedIn(s.From, justBefore)
		if request == nil {
			request = r.unanswered.endedIn(s.From, Span{s.From, justBefore.From})
		}
	}
	switch {
	case request == nil || !unanswered(request) || request.End >= justBefore.To:
		return GivenUp
	case request.Outcome == Broken && r.downFrom(request.End):
		return FreedByCrash
	case request.Outcome == Broken && request.Traffic.Kind != history.ObservedTraffic:
		// The target closed both connections and lived on.
		return GivenUp
	case request.Outcome == TimedOut && justBefore.Has(request.End):
		s.Waiter = request
		return FreedByTraffic
	}
	return AfterTrafficLeft
}

// diedBy allows for the time that the runner takes to notice a death, and to stop recording.
func (r *stallReader) diedBy(t Time) bool {
	return slices.ContainsFunc(r.Deaths, func(death history.Death) bool { return t >= death.At-ReactionTime })
}

// beingKilled reports whether the scenario itself was ending a process at that time.
func (r *stallReader) beingKilled(t Time) bool {
	return slices.ContainsFunc(r.Actions, func(action history.Action) bool {
		span := r.Close(action.Span)
		return slices.Contains([]string{"kill", "stop", "restart", "kill_pod"}, action.Kind) && span.From <= t && t <= span.To+ReactionTime
	})
}

// downFrom reports whether the target took no request after t, as when it has crashed without the runner knowing.
func (r *stallReader) downFrom(t Time) bool {
	for request := range r.SentIn(Since(t), r.Callers) {
		return request.Outcome == Broken && request.Took < ClockSlack
	}
	return false
}

// waiterAnswered is when the stall's waiter was answered, or Never if it was not, or did not wait.
func (s *Stall) waiterAnswered() Time {
	if s.Waiter == nil || !s.Waiter.Answered() || !s.Waiter.heldUp() || s.Waiter.End < s.From+ClockSlack {
		return Never
	}
	return s.Waiter.End
}

// answerWindow is when the answer to a request must come, to show that it waited on the stall and gave up by the limit.
func (s *Stall) answerWindow(limit Time) Span { return Span{s.From + ClockSlack, limit + 1} }

// movedOn decides whether the target left a connected call behind by the limit.
func (r *stallReader) movedOn(s *Stall, limit Time) StallEnding {
	ending := s.byWaiter(limit)
	if s.attribution != ByID && s.attribution != NoRequest {
		ending = r.byTiming(s, limit, ending)
	}
	if !r.Opaque {
		if (ending == Overdue || ending == Unawaited) && r.waitUnclear(s, limit) {
			return WaitUnclear
		}
		return ending
	}
	// A pool opens connections that nobody waits for, and a delayed stream keeps flowing during one long hold.
	flowing := !s.Call.HitBy.Has(Hangs)
	if ending == Unawaited || ending == GivenUp && flowing && (s.Waiter == nil || s.Waiter.Usual()) {
		s.To = s.From
		return EndedEarly
	}
	return ending
}

// waitUnclear reports whether a request that may have waited could be the stall's waiter, and was answered by the limit.
func (r *stallReader) waitUnclear(s *Stall, limit Time) bool {
	if s.attribution.Certain() {
		return mayHaveWaited(s.Waiter) && s.answerWindow(limit).Has(s.Waiter.End)
	}
	return r.possibleWaiters().endedIn(s.From, s.answerWindow(limit)) != nil
}

// byWaiter takes the stall's waiter on trust.
func (s *Stall) byWaiter(limit Time) StallEnding {
	answered := s.waiterAnswered()
	if answered < s.To {
		s.GaveUp, s.Left, s.By = answered, answered, ByAnswering
	}
	if s.retried < min(s.GaveUp, s.To) {
		s.GaveUp, s.By = s.retried, ByRetrying
	}
	switch {
	case s.GaveUp <= limit:
		return GivenUp
	case s.Waiter == nil || s.Waiter.Answered() && answered == Never:
		return Unawaited
	}
	return Overdue
}

// byTiming keeps an ending that holds whichever request waited, or that rests on a sound guess.
func (r *stallReader) byTiming(s *Stall, limit Time, guess StallEnding) StallEnding {
	wait, last := s.answerWindow(limit), r.everyone.LastEnd(s.From)
	sole, inOrder := s.attribution == OnlyInFlight, s.attribution == InOrder && r.orderHolds
	allAnswered := r.waiters.LastEnd(s.From) >= wait.From && last <= limit && r.unanswered.LastEnd(s.From) < s.From
	noneAnswered := r.waiters.endedIn(s.From, wait) == nil
	switch {
	case allAnswered:
		if guess != GivenUp {
			s.GaveUp, s.By = last, ByAnswering
		}
		if !sole && !r.orderHolds {
			s.Left = last
		}
		return GivenUp
	case guess == GivenUp && (sole || inOrder) && (s.By == ByAnswering || !r.fansOut):
		return GivenUp
	case guess == GivenUp, r.mayBeRetried(s, limit):
	case sole, inOrder:
		return guess
	case noneAnswered && last < wait.From:
		return Unawaited
	case noneAnswered:
		return Overdue
	}
	s.GaveUp, s.Left = Never, Never
	return WaiterUnknown
}
