package assert

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// Recovers holds when answers and latency are like the baseline's again, and stay so.
type Recovers struct {
	Within   time.Duration `yaml:"within" chaos:"positive" doc:"It must recover within this time from the start of the phase; by default, within the phase."`
	Requests `yaml:",inline"`
}

func (*Recovers) name() string { return "recovers" }

func (c *Recovers) traits() traits {
	return traits{judgesAnswersOf: &c.Requests, longRun: fromSomePartOn}
}

// judge takes each traffic apart, so that a busy one does not drown a rare one. It reports the worst, or the slowest.
func (c *Recovers) judge(ev *evaluation) finding {
	if ev.phase.Baseline {
		return inconclusive("Nothing was disturbed before this phase, so there is nothing to recover from.")
	}
	var result finding
	for i, chosen := range ev.Select(c.Traffic...) {
		if !chosen {
			continue
		}
		own := ev.apart()
		f := c.judgeTraffic(own, ev.Traffic[i])
		if len(ev.Traffic) > 1 && f.decided() {
			f.message = ev.Traffic[i].Name + ": " + f.message
		}
		slower := f.verdict == Pass && result.verdict == Pass && own.measured["recovered_after_ms"] > ev.measured["recovered_after_ms"]
		if f.verdict.worseThan(result.verdict) || slower {
			result, ev.support = f, own.support
		}
	}
	return cmp.Or(result, inconclusive("No traffic had %d requests in this phase, too few to tell. Raise the rate or lengthen the phase.", facts.MinSample))
}

// judgeTraffic has no finding for a traffic with only a few requests, all of them good.
func (c *Recovers) judgeTraffic(ev *evaluation, traffic *facts.Traffic) finding {
	requests, baseline := ev.endedOrOverdue(ev.Select(traffic.Name)), traffic.Baseline()
	if len(requests) == 0 {
		return finding{}
	}
	if len(baseline.Times) < facts.MinCallers {
		return inconclusive("The baseline served only %s, too few to compare with. Lengthen it.", format.Count(len(baseline.Times), "request"))
	}
	claim := staysGood{
		needed: facts.MinSample, within: c.Within, figure: "recovered_after", tolerance: traffic.Tolerance(),
		reached: "Answers and latency were like the baseline's", lacking: "The target had not recovered for good",
		flaw: func(request *facts.Request) string {
			seen := whatCameOf(request) + ", unlike the baseline"
			if request.Usual() {
				seen = fmt.Sprintf("took %s, where the baseline's median was %s", format.Duration(request.Life().Length()), format.Duration(baseline.Times.Median()))
			}
			return seen + ". " + whyUnlikeBaseline(ev, request)
		},
	}
	for _, request := range requests {
		grade := request.RecoveryGrade()
		if ev.straddles(request) {
			grade = facts.Bad
		}
		claim.add(request, grade)
	}
	if len(requests) < facts.MinSample && slices.Max(claim.grades) == facts.Good {
		return finding{}
	}
	f, _ := claim.judge(ev)
	return f
}
