package assert

import (
	"fmt"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/stats"
	"github.com/chaos/chaos/assert/internal/steady"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// FailsOver holds when calls move from one proxy to another and requests succeed.
type FailsOver struct {
	From     string        `yaml:"from" chaos:"required,ref=proxy" doc:"The proxy of the instance that fails."`
	To       string        `yaml:"to" chaos:"required,ref=proxy" doc:"The proxy of the instance that takes over."`
	Within   time.Duration `yaml:"within" chaos:"positive" doc:"It must take over within this time from the start of the phase; by default, within the phase."`
	Match    *Match        `yaml:"match" doc:"Look only at the calls that match."`
	Requests `yaml:",inline"`
}

func (*FailsOver) name() string      { return "fails_over" }
func (c *FailsOver) subject() string { return c.From + " to " + c.To }

// Validate refuses a failover from a proxy to itself.
func (c *FailsOver) Validate() error {
	if c.From != "" && c.From == c.To {
		return fmt.Errorf("from and to are both %q; give each instance a proxy of its own", c.From)
	}
	return nil
}

func (c *FailsOver) judge(q *inquiry) finding {
	// The calls that no longer reach the failed instance need no counting, so a fault may hide them.
	from, objection := q.lane(c.From, "", c.Match)
	to, other := q.countable(Calls{Proxy: c.To, Match: c.Match}, "")
	if objection = worst(objection, other); objection.decided() {
		return objection
	}
	chosen := q.Select(c.Traffic...).And(from.Callers).And(to.Callers)
	switch {
	case from.Pooled() && q.Used(c.From):
		return pooled(c.From)
	case from.Attempts(timeline.Span{From: q.Baseline.From, To: q.span.From}, chosen) == 0:
		return unsure("No request called %s before this phase, so there was nothing to move to %s.", c.From, c.To)
	}
	usualFrom, usualTo := from.Usage(q.Baseline, chosen), to.Usage(q.Baseline, chosen)
	// Otherwise a cache or a third instance serves some requests.
	always := (usualFrom.Touched+usualTo.Touched)*20 >= usualFrom.Requests*19

	requests := q.judged(chosen)
	viaFrom, viaTo := servedVia(q, from, requests), servedVia(q, to, requests)
	back := comeback{
		needed: minSample, within: c.Within, figure: "moved_after",
		reached: fmt.Sprintf("Requests were served through %s instead of %s", c.To, c.From),
		lacking: fmt.Sprintf("Calls had not moved from %s to %s for good", c.From, c.To),
		cause:   "The target may lack a health check, or not count this kind of failure.",
		flaw: func(request int32) string {
			if viaFrom[request] && !viaTo[request] {
				return "was still served through " + c.From
			} else if q.UsualStatus(request) {
				return q.got(request) + " without a successful call to " + c.To
			}
			return q.got(request)
		},
	}
	for _, request := range requests {
		switch {
		case q.straddles(request) || !q.UsualStatus(request):
			back.add(request, steady.Bad)
		case viaTo[request] && !viaFrom[request], !always && !from.Touched(request):
			back.add(request, steady.Good)
		default:
			back.add(request, steady.Off)
		}
	}
	f, moved := back.judge(q)
	if f.verdict != Pass {
		return f
	}
	q.count("calls_from", from.Attempts(moved, chosen))
	q.count("calls_to", to.Attempts(moved, chosen))
	now := to.Usage(moved, chosen)
	before, after := stats.Ratio(usualTo.Touched, usualTo.Requests), stats.Ratio(now.Touched, now.Requests)
	if !always && (now.Touched < 3 || after <= before+stats.Chance(before, now.Requests, usualTo.Requests)/2) {
		return unsure("Requests succeed without %s, but %s of them called %s, against %s in the baseline. A cache, a fallback or a third instance may serve them; if not, lengthen the phases.",
			c.From, say.Percent(after), c.To, say.Percent(before))
	}
	return f
}

// servedVia marks those of the requests that had a successful call through the lane.
func servedVia(q *inquiry, lane *timeline.Lane, requests []int32) []bool {
	successes, served := lane.Successes(timeline.Span{From: q.window.From, To: q.change}), make([]bool, len(q.Requests))
	byEnd := slices.Clone(requests)
	q.SortByEnd(byEnd)
	for _, request := range byEnd {
		served[request] = successes.Own(request) || successes.Claim(request)
	}
	return served
}
