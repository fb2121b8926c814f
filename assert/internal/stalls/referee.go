package stalls

import (
	"slices"
	"sync"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// referee decides the fate of stalls.
type referee struct {
	Question
	// everyone holds the requests of all traffic, waiters those that were held up and answered, and lost those of
	// the calling traffic that ended without an answer.
	everyone, waiters, lost *timeline.Flight
	// doubtful gives the requests that may or may not have waited. Finding them compares bodies, and is seldom needed.
	doubtful func() *timeline.Flight
	// fansOut means that a request makes several calls even when all is well.
	fansOut bool
	// inTurn means that owners found by taking turns can be trusted, and guessed that some retries were inferred.
	inTurn, guessed bool
}

func newReferee(q Question, all []Stall) *referee {
	lane, span := q.Lane, timeline.Span{From: -timeline.Never, To: q.Window.To}
	r := &referee{
		Question: q,
		fansOut:  lane.Usage(lane.Baseline, lane.Callers).FanOut() > 1,
		lost:     lane.Flight(span, lane.Callers, func(request int32) bool { return deserted(lane, request) }),
	}
	if !q.MustHangUp {
		r.everyone = lane.Flight(span, lane.Direct(), nil)
		r.waiters = lane.Flight(span, lane.Callers, func(request int32) bool { return lane.Answered(request) && lane.HeldUp(request) })
		r.doubtful = sync.OnceValue(func() *timeline.Flight { return lane.Flight(span, lane.Callers, r.mayHaveWaited) })
		r.guessed, r.inTurn = r.findRetries(all), r.everyWaiterCalled(all)
	}
	return r
}

// deserted reports whether a request ended without an answer. A command that fails may have given up on one.
func deserted(lane *timeline.Lane, request int32) bool {
	if lane.TrafficOf(lane.Kind(request)).Kind == history.CommandTraffic {
		return lane.Requests[request].Outcome != history.Pending && !lane.Served(request)
	}
	return !lane.Answered(request) && lane.Requests[request].Outcome != history.Pending
}

func (r *referee) decide(s *Stall) {
	deadline := s.From + r.Within
	if s.left && s.To <= deadline {
		if s.Fate = r.cause(s); s.Fate == GivenUp {
			s.GaveUp, s.Early = s.To, s.To
			r.noteEarlierAnswer(s)
		}
		return
	}
	// What happens as the stall ends may be its effect.
	limit := min(deadline, s.To-timeline.Blur)
	if s.To > deadline {
		limit = deadline
	}
	if s.Fate = Overdue; !r.MustHangUp && !r.Lane.Proxy.Inbound {
		s.Fate = r.movedOn(s, limit)
	}
	switch {
	case s.Fate == GivenUp:
	case s.To <= deadline && r.died(s.To):
		s.Fate = ByCrash
	case s.To <= deadline:
		s.Fate = Young
	case s.left && s.To < s.GaveUp && r.cause(s) == GivenUp:
		s.GaveUp, s.By = s.To, HungUp
	}
}

func (r *referee) noteEarlierAnswer(s *Stall) {
	if !r.MustHangUp && s.tie.Certain() && r.answered(s) < s.To-timeline.Blur {
		s.GaveUp, s.Early, s.By = r.answered(s), r.answered(s), Answered
	}
}

// cause tells why the caller hung up: GivenUp if it was the target's own doing.
func (r *referee) cause(s *Stall) Fate {
	switch {
	case r.Lane.Proxy.Inbound:
		return ByTraffic
	case r.died(s.To):
		return ByCrash
	case r.killed(s.To):
		return Young
	}
	justBefore := timeline.Span{From: s.To - timeline.Reaction, To: s.To + timeline.Blur}
	justBefore.From -= r.Lane.Stalled(timeline.Span{From: s.From, To: s.To})
	justBefore.To += r.Lane.Stalled(timeline.Span{From: s.To, To: s.To + timeline.Reaction})
	request := s.Waiter
	if !s.tie.Certain() {
		if request = r.lost.EndedIn(s.From, justBefore); request == timeline.None {
			request = r.lost.EndedIn(s.From, timeline.Span{From: s.From, To: justBefore.From})
		}
	}
	if request == timeline.None || !deserted(r.Lane, request) || r.Lane.Ended(request) >= justBefore.To {
		return GivenUp
	}
	switch outcome := r.Lane.Requests[request].Outcome; {
	case outcome == history.Failed && r.down(r.Lane.Ended(request)):
		return ByCrash
	case outcome == history.Failed && r.Lane.TrafficOf(r.Lane.Kind(request)).Kind != history.ObservedTraffic:
		// The target closed both connections and lived on.
		return GivenUp
	case outcome == history.TimedOut && justBefore.Has(r.Lane.Ended(request)):
		s.Waiter = request
		return ByTraffic
	}
	return Deserted
}

// died allows for the time that the runner takes to notice a death, and to stop recording.
func (r *referee) died(t timeline.Time) bool {
	return slices.ContainsFunc(r.Lane.Deaths, func(death history.Death) bool { return t >= death.At-timeline.Reaction })
}

// killed reports whether the scenario itself was ending a process at that time.
func (r *referee) killed(t timeline.Time) bool {
	return slices.ContainsFunc(r.Lane.Actions, func(action history.Action) bool {
		span := r.Lane.Close(action.Span)
		return slices.Contains([]string{"kill", "stop", "restart", "kill_pod"}, action.Kind) && span.From <= t && t <= span.To+timeline.Reaction
	})
}

// down reports whether the target took no request after t, as when it has crashed without the runner knowing.
func (r *referee) down(t timeline.Time) bool {
	for request := range r.Lane.SentIn(timeline.Span{From: t, To: timeline.Never}, r.Lane.Callers) {
		return r.Lane.Requests[request].Outcome == history.Failed && r.Lane.OwnTime(request) < timeline.Blur
	}
	return false
}

// answered is when the stall's waiter was answered, or Never if it was not, or did not wait.
func (r *referee) answered(s *Stall) timeline.Time {
	if s.Waiter == timeline.None || !r.Lane.Answered(s.Waiter) || !r.Lane.HeldUp(s.Waiter) || r.Lane.Ended(s.Waiter) < s.From+timeline.Blur {
		return timeline.Never
	}
	return r.Lane.Ended(s.Waiter)
}

// movedOn decides whether the target left a connected call behind by the limit.
func (r *referee) movedOn(s *Stall, limit timeline.Time) Fate {
	fate := r.byWaiter(s, limit)
	if s.tie != timeline.Named && s.tie != timeline.Background {
		fate = r.byTiming(s, limit, fate)
	}
	if !r.Lane.Proxy.TCP {
		if (fate == Overdue || fate == Unawaited) && r.masked(s, limit) {
			return Masked
		}
		return fate
	}
	// A pool opens connections that nobody waits for, and a delayed stream keeps flowing during one long hold.
	call := r.Lane.Call(s.Pos)
	flowing := !r.Lane.HitBy(call, "hang", "blackhole", "tls")
	if fate == Unawaited || fate == GivenUp && flowing && (s.Waiter == timeline.None || r.Lane.Usual(s.Waiter)) {
		s.To = s.From
		return Young
	}
	return fate
}

// mayHaveWaited is true of a request that took the usual time and got an unusual answer, as when the timeout is about
// as long as a healthy request.
func (r *referee) mayHaveWaited(request int32) bool {
	lane := r.Lane
	return lane.Answered(request) && lane.Life(request).Length() >= timeline.Blur && !lane.HeldUp(request) && !lane.Usual(request)
}

// masked reports whether such a request could be the stall's waiter, and was answered by the limit.
func (r *referee) masked(s *Stall, limit timeline.Time) bool {
	wait := s.answerWindow(limit)
	if s.tie.Certain() {
		return s.Waiter != timeline.None && r.mayHaveWaited(s.Waiter) && wait.Has(r.Lane.Ended(s.Waiter))
	}
	return r.doubtful().EndedIn(s.From, wait) != timeline.None
}

// answerWindow is when the answer to a request must come, to show that it waited on the stall and gave up by the limit.
func (s *Stall) answerWindow(limit timeline.Time) timeline.Span {
	return timeline.Span{From: s.From + timeline.Blur, To: limit + 1}
}

// byWaiter takes the stall's waiter on trust.
func (r *referee) byWaiter(s *Stall, limit timeline.Time) Fate {
	if answered := r.answered(s); answered < s.To {
		s.GaveUp, s.Early, s.By = answered, answered, Answered
	}
	if s.retried < min(s.GaveUp, s.To) {
		s.GaveUp, s.By = s.retried, Retried
	}
	switch {
	case s.GaveUp <= limit:
		return GivenUp
	case s.Waiter == timeline.None || r.Lane.Answered(s.Waiter) && r.answered(s) == timeline.Never:
		return Unawaited
	}
	return Overdue
}

// byTiming keeps a fate that holds whichever request waited, or that rests on a sound guess.
func (r *referee) byTiming(s *Stall, limit timeline.Time, guess Fate) Fate {
	wait := s.answerWindow(limit)
	last := r.everyone.LastEnd(s.From)
	if r.waiters.LastEnd(s.From) >= wait.From && last <= limit && r.lost.LastEnd(s.From) < s.From {
		if guess != GivenUp {
			s.GaveUp, s.By = last, Answered
		}
		if s.tie != timeline.Sole && !r.inTurn {
			s.Early = last
		}
		return GivenUp
	}
	trusted := s.tie == timeline.Sole || s.tie == timeline.InTurn && r.inTurn
	switch {
	case guess == GivenUp:
		if trusted && (s.By == Answered || !r.fansOut) {
			return GivenUp
		}
	case s.tie == timeline.Sole, trusted && !r.guessed:
		return guess
	case r.waiters.EndedIn(s.From, wait) == timeline.None && (!r.guessed || s.tie == timeline.InTurn && r.inTurn):
		if last < wait.From {
			return Unawaited
		}
		return Overdue
	}
	s.GaveUp, s.Early = timeline.Never, timeline.Never
	return Untied
}
