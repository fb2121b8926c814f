package assert

import (
	"fmt"

	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// The functions in this file give the cause of a bad answer, as a sentence, where the records point to one.
// Otherwise they give nothing.

// whyUnanswered explains a request that got no answer, or a very late one.
func whyUnanswered(ev *evaluation, request *facts.Request) string {
	for _, death := range ev.Deaths {
		if death.At <= request.End+facts.ReactionTime {
			return death.Service + " had died."
		}
	}
	for _, d := range ev.Dependencies() {
		for _, call := range d.Begun(request.Life()) {
			switch {
			case call.Background() || call.Attribution.Certain() && call.Request != request:
			case call.RetryAfter() > request.Life().Length()/2:
				return fmt.Sprintf("%s had answered with a Retry-After of %s, and the target seems to wait for that while the request is open.", d.Name, format.Duration(call.RetryAfter()))
			case call.Troubled && call.Length() > request.Life().Length()/2 && call.To >= min(request.End, ev.conditionsEnd)-facts.ReactionTime:
				return fmt.Sprintf("A call to %s was still waiting too. Without a timeout on it, the target never gets to answer.", d.Name)
			}
		}
	}
	return ""
}

// whyUnlikeBaseline explains a request that was slow or got an unusual answer.
func whyUnlikeBaseline(ev *evaluation, request *facts.Request) string {
	if request.HasForeignID() {
		return "The answer holds the id of another request, as when a reply that came late is read from a reused connection."
	}
	for _, d := range ev.Dependencies() {
		if d.ConnectedToOldAddress(request) {
			return "It tried to connect to the old address of " + d.Name + ". The target seems to look the name up only once, or to keep the answer for too long."
		}
	}
	if !request.Answered() {
		if cause := whyUnanswered(ev, request); cause != "" {
			return cause
		}
	}
	for _, d := range ev.Dependencies() {
		switch {
		case !d.KnownCallers.Has(request) || d.Called(request) || !d.Usage(ev.Baseline, ev.Select(request.Traffic.Name)).AlwaysCalls():
		case request.Fast():
			return "It made no call to " + d.Name + ", so a breaker may still be open."
		default:
			return "It waited, and made no call to " + d.Name + ", so a pool may be full of dead connections, or a backlog be draining."
		}
	}
	return ""
}
