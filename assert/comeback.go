package assert

import (
	"fmt"
	"time"

	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/steady"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// comeback is a claim that requests turn good within some time, and stay so to the end of the phase.
type comeback struct {
	// requests are in the order of sending, each with its grade.
	requests  []int32
	grades    []steady.Grade
	tolerance steady.Tolerance
	// needed is the fewest good requests that show it.
	needed int
	within time.Duration

	// figure names the time that it took. reached and lacking state the claim and its opposite.
	figure, reached, lacking string
	// flaw tells what was wrong with a request, to follow "the request", and cause why that may be.
	flaw  func(request int32) string
	cause string
}

func (c *comeback) add(request int32, grade steady.Grade) {
	c.requests, c.grades = append(c.requests, request), append(c.grades, grade)
}

// judge also returns the time in which requests were good.
func (c *comeback) judge(q *inquiry) (finding, timeline.Span) {
	n := len(c.requests)
	if n < c.needed {
		return unsure("Only %s ended in this phase, and it takes %d to tell. Raise the rate or lengthen the phase.", say.Count(n, "request"), c.needed), timeline.Span{}
	}
	// A block covers half a second or more, so that one pause of the target does not fill it.
	c.tolerance.Block = max(c.needed, int(float64(n)*0.5/q.window.Length().Seconds()))
	stretch, deadline := steady.Find(c.grades, c.tolerance), q.deadline(c.within)
	good, at := n-stretch.Start, q.window.From
	if stretch.Start > 0 {
		last := c.requests[stretch.Start-1]
		due := q.Requests[last].Due
		q.citeRequests(last)
		lacking := fmt.Sprintf("%s within %s: the request due after %s %s. %s", c.lacking, q.since(deadline), q.since(due), c.flaw(last), c.cause)
		unproved := good <= stretch.Earlier && q.Requests[c.requests[n-1]].Due <= deadline
		switch {
		case due > deadline && c.grades[stretch.Start-1] == steady.Bad:
			return c.excuse(q, stretch, q.late(due, deadline, "%s", lacking)), timeline.Span{}
		case due > deadline:
			return q.atEnd(c.excuse(q, stretch, q.late(due, deadline, "%s", lacking))), timeline.Span{}
		case good == 0 || unproved:
			return q.atEnd(c.excuse(q, stretch, q.missed(deadline, "%s", lacking))), timeline.Span{}
		}
		at = q.Requests[c.requests[stretch.Start]].Due
	}
	reached := c.reached + " after " + q.since(at)
	if needed := max(c.needed, min(3*stretch.Earlier, stretch.Earlier+10*c.needed)); good < needed {
		f := unsure("%s, but only %s followed, and it takes %d to show that it stays so. Lengthen the phase.", reached, say.Count(good, "request"), needed)
		return c.excuse(q, stretch, f), timeline.Span{}
	}
	q.measureTime(c.figure, at-q.span.From)
	q.count("requests", good)
	q.citeRequests(c.requests[stretch.Start])
	return pass("%s, and stayed so for the %s that followed.", reached, say.Count(good, "request")), timeline.Span{From: at, To: q.window.To}
}

// excuse blames a relapse on a stall of the runner, which to the target is an outage of its dependencies.
func (c *comeback) excuse(q *inquiry, stretch steady.Stretch, f finding) finding {
	if lag := q.Stalled(q.window); stretch.Earlier >= 3 && lag >= timeline.Reaction && q.measured["runner_lag_ms"] == 0 {
		return q.stalled(lag, f)
	}
	return f
}

// judged returns the chosen requests of the window that ended in it or overstayed, in the order of sending.
func (q *inquiry) judged(chosen timeline.Set) []int32 {
	ended, straddling := q.settled(chosen)
	requests := append(ended, q.overstayed(ended, straddling, 0)...)
	q.SortBySending(requests)
	return requests
}
