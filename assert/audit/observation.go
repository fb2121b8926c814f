package audit

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
)

// Observation is what the running step has shown so far. An audit ends the step once that answers its question.
type Observation struct {
	// Requests have ended. Served of them did not fail, Callers met the fault or made a call, and the last Quiet made none.
	Requests, Served, Callers, Quiet int
	// Struck calls met the fault, and Failed of them are over.
	Struck, Failed int
	// Healthy counts the last requests, or pieces of background work, that went as in the baseline.
	Healthy int
	// ReplicaMissing means that one replica has had no call that succeeded.
	ReplicaMissing bool
	// Scarce means that too few calls have come to tell what they are like, and Uncalled that none has.
	Scarce, Uncalled bool
	// Working means that background work is under way, and Repeated that a piece which failed has been done again.
	Working, Repeated bool

	// Opened means that a breaker has opened, and Open that it is so now, QuietFor after the last call.
	Opened, Open bool
	QuietFor     time.Duration
	// Cooldown rests on so many Rounds of probes.
	Cooldown Cooldown
	Rounds   int

	Stall Timeout
	Burst Limit
}

// Observe reads the last step of the history, in the light of the last call of Report.
func (r *Reader) Observe(h *history.History) Observation {
	steps := h.Audit.Steps
	if len(steps) == 0 {
		return Observation{}
	}
	first := len(steps) - 1
	for first > 0 && len(withSequel(steps[first-1:])) > 1 {
		first--
	}
	step := steps[first]
	if step.Purpose == history.StepHealthy || step.Purpose == history.StepIdle {
		return observeBaseline(h, step)
	}
	if step.Purpose == history.StepUse {
		s := subject{Use: Use{Traffic: step.Traffic}, dependency: history.Dependency{Proxy: step.Proxy, Protocol: "tcp"}}
		if s.excerpt(h, step).heldRequest() {
			return Observation{Struck: 1}
		}
	}
	i := slices.IndexFunc(r.readings, func(reading *reading) bool { return reading.latest.owns(step) })
	if i < 0 {
		return Observation{}
	}
	s := *r.readings[i].latest
	if step.Purpose == history.StepFailover {
		s.findStandbys(h, step)
	}
	return s.excerpt(h, steps[first:]...).observe()
}

func (e *excerpt) observe() (o Observation) {
	for _, request := range e.requests() {
		if request.Outcome == facts.Pending || e.failedElsewhere(request) {
			continue
		}
		o.Requests++
		o.Quiet++
		if !failed(request) {
			o.Served++
		}
		if e.reached(request) {
			o.Callers, o.Quiet = o.Callers+1, 0
		}
	}
	for _, call := range e.struck() {
		o.Struck++
		if call.Ending != facts.StillOpen {
			o.Failed++
		}
	}
	o.Healthy, _ = e.healthyRun()
	o.ReplicaMissing = e.replicaMissing()
	o.Working = slices.ContainsFunc(e.calls(), func(c *facts.Call) bool { return c.Ending == facts.StillOpen })
	o.Repeated = e.repeat() != nil
	switch {
	case e.step.Purpose == history.StepBurst || e.step.Purpose == history.StepProbes:
		o.Burst = e.burst().Limit
	case e.step.Purpose == history.StepRecovery:
	case e.fault.stalls():
		o.Stall = e.stall()
	case e.countable():
		e.observeBreaker(&o)
	}
	return o
}

// observeBaseline counts the calls that the requests may have caused, from the step before, which warmed the target up.
func observeBaseline(h *history.History, step history.Step) (o Observation) {
	idle, span := findIdleCalls(h), spanOf(phaseOf(h, step))
	warmUp := span.From
	if steps := h.Audit.Steps; len(steps) > 1 {
		warmUp = phaseOf(h, steps[len(steps)-2]).Start
	}
	counts, most := map[string]int{}, 0
	for _, call := range h.Calls {
		caused := step.Purpose == history.StepIdle || len(call.Requests) > 0 || !idle.has(call.Proxy, call.Operation())
		switch role := call.Role(); {
		case call.Start < warmUp || !caused || role == history.Wait || role == history.Login || role == history.Housekeeping:
		case role == history.Opaque && step.Purpose != history.StepIdle:
			most = max(most, facts.MinCallers) // One connection may carry any number of calls.
		case call.Start < span.From:
			counts[call.Proxy] += 0
		default:
			counts[call.Proxy]++
			most = max(most, counts[call.Proxy])
			o.Working = o.Working || call.End == 0 || h.End-call.End < facts.ReactionTime
		}
	}
	for _, n := range counts {
		// A dependency that only the first request called, as for a token, is not worth a wait where there are others.
		o.Scarce = o.Scarce || n < facts.MinCallers && (n > 0 || most < facts.MinCallers)
	}
	o.Uncalled = most == 0
	return o
}
