package assert

import (
	"slices"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// leftFailing finds a target that still fails at the end of a run, in a phase that has no fault to explain it and
// no check that would notice. It cannot be a failure, since the scenario does not say how long recovery may take.
func leftFailing(run *facts.Run, expect []Expectation) (results []Result) {
	if run.Ending != history.Completed || len(run.Phases) == 0 {
		return nil
	}
	ev := newEvaluation(run, len(run.Phases)-1)
	checks := slices.DeleteFunc(slices.Clone(expect), func(e Expectation) bool { return e.Phase != ev.phase.Name })
	// A command may break things or mend them. With checks beside it, they say what should come of it.
	runsCommand := slices.ContainsFunc(run.ActionsOf(ev.phase.Name), func(a history.Action) bool { return a.Kind == "run" })
	if run.EndsInFault() || runsCommand && len(checks) > 0 {
		return nil
	}
	for _, traffic := range run.Traffic {
		watched := slices.ContainsFunc(checks, func(e Expectation) bool {
			answers := e.Check.traits().judgesAnswersOf
			return answers != nil && run.Select(answers.Traffic...)[traffic.Index]
		})
		if watched {
			continue
		}
		requests := ev.endedOrOverdue(run.Select(traffic.Name))
		if !endsFailing(requests) {
			continue
		}
		failed := unserved(requests)
		last := failed[len(failed)-1]
		result := runFinding("recovery", traffic.Name, ev.phase.Name, inconclusive(
			"%d of %s failed although no fault was on, and the last of them %s. No check looks at these answers in this phase. Add recovers to it, and give it time enough.",
			len(failed), format.Count(len(requests), "request"), whatCameOf(last)))
		result.Measured = map[string]float64{"requests": float64(len(requests)), "errors": float64(len(failed))}
		result.Evidence = Evidence{Span: ev.phase.Span, Requests: []int{int(last.Index)}}
		results = append(results, result)
	}
	return results
}

// endsFailing looks at the last requests, and leaves the first half to recovery. A traffic that had errors in the
// baseline must fail more often than not.
func endsFailing(requests []*facts.Request) bool {
	final := requests[max(len(requests)-facts.MinSample, len(requests)/2):]
	failed := unserved(final)
	return len(failed) > 0 && (failed[0].Traffic.Baseline().Errors == 0 || 2*len(failed) > len(final))
}

func unserved(requests []*facts.Request) []*facts.Request {
	return slices.DeleteFunc(slices.Clone(requests), (*facts.Request).Served)
}
