package assert

import (
	"fmt"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// staysGood is the claim that requests turn good within some time, and stay so to the end of the phase.
type staysGood struct {
	// requests are in the order of sending, each with its grade.
	requests  []*facts.Request
	grades    []facts.Grade
	tolerance facts.Tolerance
	// needed is the fewest good requests that show it.
	needed int
	within time.Duration

	// figure names the time that it took. reached and lacking state the claim and its opposite.
	figure, reached, lacking string
	// flaw tells what was wrong with a request. It follows the words "the request", and ends the message.
	flaw func(*facts.Request) string
}

func (c *staysGood) add(request *facts.Request, grade facts.Grade) {
	c.requests, c.grades = append(c.requests, request), append(c.grades, grade)
}

// judge also returns the time in which requests were good.
func (c *staysGood) judge(ev *evaluation) (finding, facts.Span) {
	c.dropLateHiccups(ev.phase.Settled)
	n := len(c.requests)
	if n < c.needed {
		return inconclusive("Only %s ended in this phase, and it takes %d to tell. Raise the rate or lengthen the phase.", format.Count(n, "request"), c.needed), facts.Span{}
	}
	// A block covers half a second or more, so that one pause of the target does not fill it.
	c.tolerance.Block = max(c.needed, int(float64(n)*0.5/ev.window.Length().Seconds()))
	recovery, at := facts.FindRecovery(c.grades, c.tolerance), ev.window.From
	ev.notes.lapsed = ev.notes.lapsed || recovery.Lapsed
	if ev.notes.laterPart && !recovery.Lapsed {
		recovery = facts.Recovery{}
	}
	// Other parts of a long phase are known only by their time.
	requestsIn := func(d time.Duration) int { return int(float64(n) * float64(d) / float64(max(ev.window.Length(), 1))) }
	good := n - recovery.Start + requestsIn(ev.notes.goodAfter)
	if recovery.Start > 0 {
		recovery.Earlier = max(recovery.Earlier, requestsIn(ev.notes.goodBefore))
		if f := c.tooLate(ev, recovery, good); f.decided() {
			return f, facts.Span{}
		}
		at = c.requests[recovery.Start].Due
	}
	reached := c.reached + " after " + ev.since(at)
	// After a relapse, the good run must clearly outlast the one that ended in it.
	if needed := max(c.needed, min(3*recovery.Earlier, recovery.Earlier+10*c.needed)); good < needed {
		f := inconclusive("%s, but only %s followed, and it takes %d to show that it stays so. Lengthen the phase.", reached, format.Count(good, "request"), needed)
		return excuseRelapse(ev, recovery, f), facts.Span{}
	}
	ev.measureTime(c.figure, at-ev.span.From)
	ev.count("requests", n-recovery.Start)
	ev.citeRequests(c.requests[recovery.Start])
	return pass("%s, and stayed so for the %s that followed.", reached, format.Count(n-recovery.Start, "request")), facts.Span{From: at, To: ev.window.To}
}

// dropLateHiccups leaves out the requests that were merely Off and ended after the phase was settled. It was ended for
// having passed, so no requests follow that could show them to be a hiccup.
func (c *staysGood) dropLateHiccups(settled history.Time) {
	requests, grades := c.requests, c.grades
	c.requests, c.grades = nil, nil
	for i, request := range requests {
		if settled == 0 || request.End <= settled || grades[i] != facts.Off {
			c.add(request, grades[i])
		}
	}
}

// tooLate judges the last request that was not good enough.
func (c *staysGood) tooLate(ev *evaluation, recovery facts.Recovery, good int) finding {
	last, deadline := c.requests[recovery.Start-1], ev.deadline(c.within)
	ev.citeRequests(last)
	lacking := fmt.Sprintf("%s within %s: the request due after %s %s", c.lacking, ev.since(deadline), ev.since(last.Due), c.flaw(last))
	unproved := good <= recovery.Earlier && c.requests[len(c.requests)-1].Due <= deadline
	switch {
	case last.Due > deadline && c.grades[recovery.Start-1] == facts.Bad:
		return excuseRelapse(ev, recovery, ev.late(last.Due, deadline, "%s", lacking))
	case last.Due > deadline:
		return ev.provisional(excuseRelapse(ev, recovery, ev.late(last.Due, deadline, "%s", lacking)))
	case good == 0 || unproved:
		return ev.provisional(excuseRelapse(ev, recovery, ev.missed(deadline, "%s", lacking)))
	}
	return finding{}
}

// excuseRelapse blames a stall of the runner if requests had been good before.
func excuseRelapse(ev *evaluation, recovery facts.Recovery, f finding) finding {
	// One or two good requests can be probes, or luck.
	const goodRun = 3
	if recovery.Earlier >= goodRun && ev.measured["runner_lag_ms"] == 0 {
		return ev.excuse(ev.outage(), f)
	}
	return f
}
