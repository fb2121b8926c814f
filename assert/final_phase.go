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
		var end finalRequests
		_, overdue := ev.sweep(run.Select(traffic.Name), 0, end.add)
		for _, request := range overdue {
			end.add(request)
		}
		if !end.failing() {
			continue
		}
		last := end.lastFailed
		result := runFinding("recovery", traffic.Name, ev.phase.Name, inconclusive(
			"%d of %s failed although no fault was on, and the last of them %s. No check looks at these answers in this phase. Add recovers to it, and give it time enough.",
			end.failed, format.Count(end.count, "request"), whatCameOf(last)))
		result.Measured = map[string]float64{"requests": float64(end.count), "errors": float64(end.failed)}
		result.Evidence = Evidence{Span: ev.phase.Span, Requests: []int{int(last.Index)}}
		results = append(results, result)
	}
	return results
}

// finalRequests counts the requests of the last phase, and keeps the last few in the order of sending.
type finalRequests struct {
	count, failed int
	last          []*facts.Request
	lastFailed    *facts.Request
}

func (r *finalRequests) add(request *facts.Request) {
	r.count++
	if !request.Served() {
		r.failed++
		if r.lastFailed == nil || request.Sent >= r.lastFailed.Sent {
			r.lastFailed = request
		}
	}
	r.last = append(r.last, request)
	facts.SortBySending(r.last)
	r.last = r.last[max(len(r.last)-facts.MinSample, 0):]
}

// failing looks at the last requests, and leaves the first half to recovery. A traffic that had errors in the
// baseline must fail more often than not.
func (r *finalRequests) failing() bool {
	final := r.last[max(len(r.last)-(r.count+1)/2, 0):]
	failed := slices.DeleteFunc(slices.Clone(final), (*facts.Request).Served)
	return len(failed) > 0 && (failed[0].Traffic.Baseline().Errors == 0 || 2*len(failed) > len(final))
}
