package assert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// findings are the results about the run itself. There is one only for what went wrong.
func (t *trial) findings(expect []Expectation) []Result {
	results := slices.Concat(t.ending(), t.deaths(), t.misses(), t.failedActions(), t.gaps(), t.overload(), t.leftFailing(expect))
	for _, leftover := range t.Leftovers {
		results = append(results, t.about("cleanup", "", t.End, unsure("This could not be undone: %s", leftover)))
	}
	if len(expect) == 0 && t.Ending == history.Completed {
		results = append(results, t.about("checks", "", t.End, unsure("The scenario has no checks, so it proves nothing. Add some under a phase's expect.")))
	}
	return results
}

// about makes a result for the phase that was the last to begin by a moment.
func (t *trial) about(check, subject string, at history.Time, f finding) Result {
	result := Result{Check: check, Subject: subject, Verdict: f.verdict, Message: f.message, Measured: map[string]float64{}}
	for _, phase := range t.Phases {
		if phase.Start <= at {
			result.Phase = phase.Name
		}
	}
	return result
}

func (t *trial) ending() []Result {
	reason := cmp.Or(t.Reason, "no reason was recorded")
	check, f := "run", unsure("The run did not come to its end: %s", reason)
	switch t.Ending {
	case history.Completed, history.BaselineBroken:
		return nil
	case history.ServiceDied:
		if len(t.Deaths) > 0 {
			return nil
		}
	case history.Interrupted:
		f = unsure("The run was interrupted.")
	case history.Aborted:
		check, f = "abort_if", fail("A guard ended the run: %s", reason)
	case history.SetupFailed:
		check, f = "setup", unsure("%s", reason)
	}
	return []Result{t.about(check, "", t.End, f)}
}

func (t *trial) deaths() []Result {
	var results []Result
	for _, death := range t.Deaths {
		f := unsure("%s exited by itself (%s) before any fault.", death.Service, death.Status)
		if first := t.FirstDisturbance(); death.At >= first {
			f = fail("%s exited by itself (%s), %s after the first fault or action.", death.Service, death.Status, say.Time(death.At-first))
		}
		if output := strings.TrimSpace(death.Output); output != "" {
			f.message += " Its last output:\n" + output
		}
		results = append(results, t.about("service_alive", death.Service, death.At, f))
	}
	return results
}

// idleFaults lets a fault that stays in place from one phase to the next keep its earlier hits.
func idleFaults(run *timeline.Run) []history.Fault {
	hit := make([]bool, len(run.Faults)+1)
	for i := range run.Calls {
		if trouble := run.Calls[i].Trouble; trouble != nil {
			for _, id := range trouble.Faults {
				if id > 0 && id < len(hit) {
					hit[id] = true
				}
			}
		}
	}
	var idle, earlier []history.Fault
	for _, phase := range run.Phases {
		var active []history.Fault
		for _, fault := range run.FaultsOf(phase.Name, "") {
			kept := slices.ContainsFunc(earlier, func(e history.Fault) bool { return timeline.SameFault(e, fault) })
			if kept || fault.ID > 0 && fault.ID < len(hit) && hit[fault.ID] || timeline.Hides(fault) && run.Used(fault.Proxy) {
				active = append(active, fault)
			} else if !fault.Optional {
				idle = append(idle, fault)
			}
		}
		earlier = active
	}
	return idle
}

func (t *trial) misses() []Result {
	var results []Result
	for _, fault := range t.idle {
		if slices.ContainsFunc(t.Phases, func(p history.Phase) bool { return p.Name == fault.Phase && p.Unfinished }) {
			continue
		}
		calls := t.Lane(fault.Proxy, "", timeline.Filter{}).Count(t.Close(fault.Span))
		cause := "No call went through that proxy in the phase. If the breaker was open or the answers were cached, lengthen the phase or add optional: true."
		if calls > 0 {
			cause = fmt.Sprintf("%s went through that proxy in the phase. Check the fault's selectors, or add optional: true.", say.Count(calls, "call"))
		} else if len(t.CallsThrough(fault.Proxy)) == 0 {
			cause = fmt.Sprintf("No call ever went through that proxy. Is the target pointed at ${proxy.%s.url}, and does the traffic make it call?", fault.Proxy)
		}
		result := t.about("fault_hits", fault.Proxy, 0, unsure("The fault %q on %s hit nothing. %s", fault.Description, fault.Proxy, cause))
		result.Phase, result.Measured = fault.Phase, map[string]float64{"hits": 0, "calls": float64(calls)}
		results = append(results, result)
	}
	return results
}

func (t *trial) failedActions() []Result {
	var results []Result
	for _, action := range t.Actions {
		if action.Error != "" {
			result := t.about("action", action.Kind, 0, unsure("%s %s failed: %s", action.Kind, say.Quote(action.Subject), action.Error))
			result.Phase = action.Phase
			results = append(results, result)
		}
	}
	return results
}

func (t *trial) gaps() []Result {
	var results []Result
	for _, gap := range t.Gaps {
		if !gap.Expected {
			lost := t.Close(gap.Span).Length()
			result := t.about("proxy_contact", gap.Proxy, gap.Start, unsure("Calls through replica %s of %s may have been missed for %s: %s", gap.Replica, gap.Proxy, say.Time(lost), gap.Reason))
			result.Measured["gap_ms"] = float64(lost.Milliseconds())
			results = append(results, result)
		}
	}
	return results
}
