package assert

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
)

// Settled judges the checks of one phase while the run goes on. It gives nothing until the phase is over, its
// requests have ended and the time that its checks allow has passed. A verdict that a later phase or a serial run
// can still change has a message that begins with "So far". Only [Judge] gives the verdict of the run.
func Settled(h *history.History, phase string, expect []Expectation) (results []Result, settled bool) {
	expect = slices.DeleteFunc(slices.Clone(expect), func(e Expectation) bool { return e.Phase != phase })
	// The runner hears of the end of a call, and of a service that lacks CPU, a little later.
	wait := time.Second
	for _, e := range expect {
		wait = max(wait, e.Check.traits().reach+facts.ReactionTime)
	}
	index := phaseIndex(h.Phases, phase)
	if index < 0 || h.Phases[index].Unfinished || h.End < h.Phases[index].End+wait || anyPending(h, h.Phases[index].End) {
		return nil, false
	}
	if len(expect) == 0 {
		return nil, true
	}
	for i, j := range evaluateAll(read(h), expect) {
		if j.Verdict != Pass && j.deadline+wait > h.End {
			return nil, false
		}
		if j.Verdict == Inconclusive || j.Verdict == Pass && expect[i].Check.traits().looksAhead {
			j.Message = "So far: " + j.Message
		}
		results = append(results, j.Result)
	}
	return results, true
}

// anyPending reports whether a request that was due by then is still in flight.
func anyPending(h *history.History, dueBy history.Time) bool {
	for _, request := range h.AllRequests().During(history.Span{Start: h.End}) {
		if request.Outcome == history.Pending && request.Due <= dueBy {
			return true
		}
	}
	return false
}
