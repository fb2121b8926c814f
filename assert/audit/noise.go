package audit

import (
	"slices"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
)

// findOtherTrouble returns the lives of the calls to other dependencies that the target gave up on in the window,
// although no fault had touched them.
func (e *excerpt) findOtherTrouble() (lives []facts.Span) {
	members := e.subject.members()
	for i := range e.whole.Calls {
		call := &e.whole.Calls[i]
		abandoned := call.Outcome == history.CallerLeft && (call.Trouble == nil || len(call.Trouble.Faults) == 0)
		if abandoned && e.window.Has(call.Start) && !slices.Contains(members, call.Proxy) && slices.Contains(e.subject.others, call.Proxy) &&
			call.Role() != history.Opaque && call.End-call.Start > facts.ReactionTime {
			lives = append(lives, facts.Span{From: call.Start, To: call.End})
		}
	}
	return lives
}

// failedElsewhere reports whether a request failed while it waited in vain for another dependency.
func (e *excerpt) failedElsewhere(request *facts.Request) bool {
	return failed(request) && request.Outcome != facts.Pending && slices.ContainsFunc(e.otherTrouble, func(life facts.Span) bool {
		return request.Life().Has(life.From)
	})
}

// withoutNoise leaves out the failures that something other than the fault explains. Where other requests were served,
// that includes the slow ones that a busy machine held up, or that queued behind others.
func (e *excerpt) withoutNoise(requests []*facts.Request) []*facts.Request {
	someServed := slices.ContainsFunc(requests, func(r *facts.Request) bool { return !failed(r) })
	alone := e.oneAtATime()
	return slices.DeleteFunc(requests, func(r *facts.Request) bool {
		if e.failedElsewhere(r) {
			return true
		}
		if !someServed || !failed(r) || r.Fast() || e.fault.stalls() || e.fault.hidesCalls() || e.fault == SilentDrop {
			return false
		}
		_, starved := e.Starved(r.Life())
		return starved > 0 || r.Disturbed() > 0 || !alone.Has(r.Sent)
	})
}
