package assert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// runFindings are the results about the run itself. There is one only for what went wrong.
func runFindings(run *facts.Run, expect []Expectation) []Result {
	results := slices.Concat(ending(run), deaths(run), missedFaults(run), failedActions(run), gaps(run), overload(run), leftFailing(run, expect))
	last := phaseAt(run, run.End)
	for _, leftover := range run.Leftovers {
		results = append(results, runFinding("cleanup", "", last, inconclusive("This could not be undone: %s", leftover)))
	}
	if len(expect) == 0 && run.Ending == history.Completed {
		results = append(results, runFinding("checks", "", last, inconclusive("The scenario has no checks, so it proves nothing. Add some under a phase's expect.")))
	}
	return results
}

func runFinding(check, subject, phase string, f finding) Result {
	return Result{Phase: phase, Check: check, Subject: subject, Verdict: f.verdict, Message: f.message, Measured: map[string]float64{}}
}

// phaseAt names the phase that was the last to begin by a moment.
func phaseAt(run *facts.Run, at history.Time) (name string) {
	for _, phase := range run.Phases {
		if phase.Start <= at {
			name = phase.Name
		}
	}
	return name
}

func ending(run *facts.Run) []Result {
	reason := cmp.Or(run.Reason, "no reason was recorded")
	check, f := "run", inconclusive("The run did not come to its end: %s", reason)
	switch run.Ending {
	case history.Completed, history.BaselineBroken:
		return nil
	case history.ServiceDied:
		if len(run.Deaths) > 0 {
			return nil
		}
	case history.Interrupted:
		f = inconclusive("The run was interrupted.")
	case history.Aborted:
		check, f = "abort_if", fail("A guard ended the run: %s", reason)
	case history.SetupFailed:
		check, f = "setup", inconclusive("%s", reason)
	}
	return []Result{runFinding(check, "", phaseAt(run, run.End), f)}
}

func deaths(run *facts.Run) (results []Result) {
	for _, death := range run.Deaths {
		f := inconclusive("%s exited by itself (%s) before any fault.", death.Service, death.Status)
		if first := run.FirstDisturbance(); death.At >= first {
			f = fail("%s exited by itself (%s), %s after the first fault or action.", death.Service, death.Status, format.Duration(death.At-first))
		}
		if output := strings.TrimSpace(death.Output); output != "" {
			f.message += " Its last output:\n" + output
		}
		results = append(results, runFinding("service_alive", death.Service, phaseAt(run, death.At), f))
	}
	return results
}

func missedFaults(run *facts.Run) (results []Result) {
	for _, fault := range run.Faults {
		if !fault.Missed || slices.ContainsFunc(run.Phases, func(p history.Phase) bool { return p.Name == fault.Phase && p.Unfinished }) {
			continue
		}
		calls, begun, open := 0, 0, 0
		for call := range run.EachCall(fault.Proxy) {
			calls++
			if fault.During.Has(call.From) {
				begun++
			} else if fault.During.Overlaps(call.Span) {
				open++
			}
		}
		var cause string
		switch {
		case calls == 0:
			cause = fmt.Sprintf("No call ever went through that proxy. Is the target pointed at ${proxy.%s.url}, and does the traffic make it call?", fault.Proxy)
		case begun > 0:
			cause = format.Count(begun, "call") + " went through that proxy in the phase. Check the fault's selectors, or add optional: true."
		case open > 0 && run.ProxyNamed(fault.Proxy).TCP:
			cause = "The target opened no connection in the phase, and kept " + format.Count(open, "connection") + " from before. Use a fault that acts on open connections too, such as hang or drop."
		default:
			cause = "No call went through that proxy in the phase. If the breaker was open or the answers were cached, lengthen the phase or add optional: true."
		}
		result := runFinding("fault_hits", fault.Proxy, fault.Phase, inconclusive("The fault %q on %s hit nothing. %s", fault.Description, fault.Proxy, cause))
		result.Measured = map[string]float64{"hits": 0, "calls": float64(begun)}
		results = append(results, result)
	}
	return results
}

func failedActions(run *facts.Run) (results []Result) {
	for _, action := range run.Actions {
		if action.Error != "" {
			f := inconclusive("%s %s failed: %s", action.Kind, format.Quote(action.Subject), action.Error)
			results = append(results, runFinding("action", action.Kind, action.Phase, f))
		}
	}
	return results
}

// proxyOf names the replica too, which only a remote proxy has.
func proxyOf(gap history.Gap) string {
	if gap.Replica == "" {
		return gap.Proxy
	}
	return "replica " + gap.Replica + " of " + gap.Proxy
}

func gaps(run *facts.Run) (results []Result) {
	for _, gap := range run.Gaps {
		if !gap.Expected {
			lost := run.Close(gap.Span).Length()
			f := inconclusive("Calls through %s may have been missed for %s: %s", proxyOf(gap), format.Duration(lost), gap.Reason)
			result := runFinding("proxy_contact", gap.Proxy, phaseAt(run, gap.Start), f)
			result.Measured["gap_ms"] = float64(lost.Milliseconds())
			results = append(results, result)
		}
	}
	return results
}

func overload(run *facts.Run) (results []Result) {
	for _, phase := range run.Phases {
		load := run.Load(run.Close(phase.Span), run.Select())
		if !load.FellShort() {
			continue
		}
		f := inconclusive("chaos sent %d of %s over a second late, by up to %s.", load.Late, format.Count(load.Due, "request"), format.Duration(load.Lag))
		if load.Unsent > 0 {
			f = inconclusive("chaos could not send %d of %s (%s).", load.Unsent, format.Count(load.Due, "request"), cmp.Or(load.Error, "it lacked the means"))
		}
		f.message += " This machine did not deliver the load. Lower the rate, or use a less busy machine."
		result := runFinding("load", "", phase.Name, f)
		// A report knows a busy machine by a lag above 0.
		result.Measured = map[string]float64{"not_sent": float64(load.Unsent), "late": float64(load.Late), "runner_lag_ms": float64(max(load.Lag.Milliseconds(), 1))}
		results = append(results, result)
	}
	return results
}
