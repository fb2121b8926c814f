package assert

import (
	"slices"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/say"
)

// finalRequests is how many of a traffic's last requests show the state in which a run left the target.
const finalRequests = 10

// leftFailing finds a target that still fails at the end of a run, in a phase that has no fault to explain it and
// no check that would notice. It cannot be a failure, since the scenario does not say how long recovery may take.
func (t *trial) leftFailing(expect []Expectation) []Result {
	if t.Ending != history.Completed || len(t.Phases) == 0 {
		return nil
	}
	q := newInquiry(t.Run, len(t.Phases)-1)
	name := q.phase.Name
	checks := slices.DeleteFunc(slices.Clone(expect), func(e Expectation) bool { return e.Phase != name })
	// A command may break things or mend them. With checks beside it, they say what should come of it.
	runs := slices.ContainsFunc(t.ActionsOf(name), func(a history.Action) bool { return a.Kind == "run" })
	if t.EndsInFault() || runs && len(checks) > 0 {
		return nil
	}
	var results []Result
	for kind := range t.Select() {
		traffic := t.TrafficOf(kind).Name
		requests := q.judged(t.Select(traffic))
		if !t.endsFailing(requests) || slices.ContainsFunc(checks, func(e Expectation) bool { return judgesAnswers(e.Check, traffic) }) {
			continue
		}
		failed := t.unserved(requests)
		last := failed[len(failed)-1]
		result := t.about("recovery", traffic, q.phase.Start, unsure(
			"%d of %s failed although no fault was on, and the last of them %s. No check looks at these answers in this phase. Add recovers to it, and give it time enough.",
			len(failed), say.Count(len(requests), "request"), q.got(last)))
		result.Measured = map[string]float64{"requests": float64(len(requests)), "errors": float64(len(failed))}
		result.Evidence = Evidence{Span: q.phase.Span, Requests: []int{int(last)}}
		results = append(results, result)
	}
	return results
}

func judgesAnswers(check Check, traffic string) bool {
	var chosen []string
	switch check := check.(type) {
	case *Responses:
		chosen = check.Traffic
	case *Recovers:
		chosen = check.Traffic
	case *FallbackRenders:
		chosen = check.Traffic
	default:
		return false
	}
	return len(chosen) == 0 || slices.Contains(chosen, traffic)
}

// endsFailing leaves the first half of the requests to recovery. A traffic that had errors in the baseline
// must fail more often than not.
func (t *trial) endsFailing(requests []int32) bool {
	final := requests[max(len(requests)-finalRequests, len(requests)/2):]
	failed := t.unserved(final)
	return len(failed) > 0 && (t.Norm(failed[0]).Errors == 0 || 2*len(failed) > len(final))
}

func (t *trial) unserved(requests []int32) []int32 {
	return slices.DeleteFunc(slices.Clone(requests), t.Served)
}
