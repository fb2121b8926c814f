package assert

import (
	"fmt"
	"time"

	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/stats"
	"github.com/chaos/chaos/assert/internal/steady"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// Recovers holds when answers and latency are like the baseline's again, and stay so.
type Recovers struct {
	Within   time.Duration `yaml:"within" chaos:"positive" doc:"It must recover within this time from the start of the phase; by default, within the phase."`
	Requests `yaml:",inline"`
}

func (*Recovers) name() string { return "recovers" }

// judge takes each traffic apart, so that a busy one does not drown a rare one.
func (c *Recovers) judge(q *inquiry) finding {
	if q.phase.Baseline {
		return unsure("Nothing was disturbed before this phase, so there is nothing to recover from.")
	}
	var result finding
	var kept inquiry
	for kind, chosen := range q.Select(c.Traffic...) {
		name := q.TrafficOf(kind).Name
		if !chosen {
			continue
		}
		own := *q
		own.measured = map[string]float64{}
		f := c.judgeTraffic(&own, q.Select(name))
		if len(q.Traffic) > 1 && f.decided() {
			f.message = name + ": " + f.message
		}
		slower := f.verdict == Pass && result.verdict == Pass && own.measured["recovered_after_ms"] > kept.measured["recovered_after_ms"]
		if f.verdict.severity() > result.verdict.severity() || slower {
			result, kept = f, own
		}
	}
	if !result.decided() {
		return unsure("No traffic had %d requests in this phase, too few to tell. Raise the rate or lengthen the phase.", minSample)
	}
	*q = kept
	return result
}

// judgeTraffic has no finding for a traffic with only a few requests, all of them good.
func (c *Recovers) judgeTraffic(q *inquiry, traffic timeline.Set) finding {
	requests := q.judged(traffic)
	if len(requests) == 0 {
		return finding{}
	}
	norm := q.Norm(requests[0])
	if served := norm.Requests - norm.Errors; served < 3 {
		return unsure("The baseline served only %s, too few to compare with. Lengthen it.", say.Count(served, "request"))
	}
	grade := func(request int32) steady.Grade {
		switch usual := !q.straddles(request) && q.Usual(request); {
		case usual && q.Fast(request):
			return steady.Good
		case q.OwnTime(request) > max(norm.Fast+time.Second, 2*norm.Slowest), !usual && norm.Errors == 0:
			return steady.Bad
		}
		return steady.Off
	}
	back := comeback{
		needed: minSample, within: c.Within, figure: "recovered_after",
		reached: "Answers and latency were like the baseline's", lacking: "The target had not recovered for good",
		cause: "A breaker may still be open, a pool be full of dead connections, or a backlog be draining.",
		flaw: func(request int32) string {
			if q.Usual(request) {
				return fmt.Sprintf("took %s, where the baseline's median was %s", say.Time(q.Life(request).Length()), say.Time(norm.Median))
			}
			return q.got(request) + ", unlike the baseline"
		},
	}
	off := 0
	for request := range q.DueIn(q.Baseline, traffic) {
		if !q.Usual(request) || !q.Fast(request) {
			off++
		}
	}
	back.tolerance = steady.Tolerance{Share: stats.Ratio(off, norm.Requests), Sample: norm.Requests}
	allGood := true
	for _, request := range requests {
		back.add(request, grade(request))
		allGood = allGood && back.grades[len(back.grades)-1] == steady.Good
	}
	if len(requests) < minSample && allGood {
		return finding{}
	}
	f, _ := back.judge(q)
	return f
}
