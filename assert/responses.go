package assert

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/stats"
)

// Responses holds when the answers to requests have the given properties.
type Responses struct {
	Answer      `yaml:",inline"`
	P50         time.Duration `yaml:"p50" chaos:"positive" doc:"Half of the requests must be answered within this time."`
	P95         time.Duration `yaml:"p95" chaos:"positive" doc:"95% of the requests must be answered within this time."`
	P99         time.Duration `yaml:"p99" chaos:"positive" doc:"99% of the requests must be answered within this time."`
	Max         time.Duration `yaml:"max" chaos:"positive" doc:"Every request must be answered within this time."`
	SuccessRate *Share        `yaml:"success_rate" doc:"The share of requests whose answer must match; 100% by default."`
	Requests    `yaml:",inline"`
}

func (*Responses) name() string { return "responses" }

// Validate refuses a check that could not fail.
func (c *Responses) Validate() error {
	if c.SuccessRate != nil && *c.SuccessRate == 0 && c.P50+c.P95+c.P99+c.Max == 0 {
		return errors.New("a success_rate of 0 always holds; give a higher one, or a limit such as p99")
	}
	return c.validate()
}

func (c *Responses) limits() []latencyLimit {
	return []latencyLimit{{"p50", 0.5, c.P50}, {"p95", 0.95, c.P95}, {"p99", 0.99, c.P99}, {"max", 1, c.Max}}
}

func (c *Responses) judge(q *inquiry) finding {
	ended, straddling := q.settled(q.Select(c.Traffic...))
	var times []time.Duration
	unserved := 0
	for _, request := range ended {
		times = append(times, q.Ended(request)-q.Requests[request].Due)
		if !q.Served(request) {
			unserved++
		}
	}
	sample := stats.Sort(times)
	overstayed := q.overstayed(ended, straddling, max(c.P50, c.P95, c.P99, c.Max))
	verdict := c.judgeAnswers(q, ended, overstayed)
	for _, limit := range c.limits() {
		if len(sample) > 0 {
			q.measureTime(limit.name, sample.Quantile(limit.share))
		}
		if limit.limit > 0 {
			verdict = worst(verdict, limit.judge(q, ended, straddling))
		}
	}
	all, unserved := len(ended)+len(overstayed), unserved+len(overstayed)
	if q.count("requests", all); all > 0 {
		q.measureRatio("availability", 1-stats.Ratio(unserved, all))
	}
	nines := stats.Nines(unserved, all)
	if nines > 0 {
		q.count("nines", nines)
	}
	if verdict.verdict == Pass {
		verdict.message += fmt.Sprintf("; p50 %s, p99 %s, max %s", say.Time(sample.Median()), say.Time(sample.Quantile(0.99)), say.Time(sample.Max()))
		if nines > 1 {
			verdict.message += fmt.Sprintf("; the sample supports %d nines of availability", nines)
		}
		verdict.message += "."
	}
	return verdict
}

// wanted is the answer that counts as a success. A check that only limits latency takes any answer.
func (c *Responses) wanted() *Answer {
	if c.empty() && (c.SuccessRate != nil || c.P50+c.P95+c.P99+c.Max == 0) {
		return &Answer{Status: []Status{"1xx", "2xx", "3xx"}}
	}
	return &c.Answer
}

func (c *Responses) judgeAnswers(q *inquiry, ended, overstayed []int32) finding {
	m, err := c.wanted().matcher()
	if err != nil {
		return unsure("%v.", err)
	}
	var wrong []int32
	var unknown, spoiled int
	var lag time.Duration
	for _, request := range ended {
		if f := m.fit(q.Run, request); f.unknown {
			unknown++
		} else if !f.ok() {
			wrong = append(wrong, request)
			if stall := q.Spoiled(request); stall > 0 {
				spoiled, lag = spoiled+1, max(lag, stall)
			}
		}
	}
	all, rate := len(ended)+len(overstayed), *cmp.Or(c.SuccessRate, new(Share(1)))
	bad, allowed := len(wrong)+len(overstayed), all-stats.Rank(all, float64(rate))
	if all > 0 {
		q.measureRatio("success_rate", 1-stats.Ratio(bad+unknown, all))
	}
	switch {
	case len(ended) == 0 && !slices.ContainsFunc(overstayed, func(r int32) bool { return !m.fit(q.Run, r).ok() }):
		return unsure("0 requests ended in this phase, so there is nothing to judge. Lengthen it, raise the rate, or limit the wait with max.")
	case rate < 1 && all < minSample && (bad < all || rate == 0):
		return tooFew(all, "a success_rate")
	case bad > allowed:
		q.citeRequests(slices.Concat(wrong[:min(len(wrong), maxEvidence)], overstayed)...)
		f := fail("%d of %s (%s) had the expected answer, not %v: %s.", all-bad, say.Count(all, "request"),
			say.Percent(1-stats.Ratio(bad, all)), rate, firstWrong(q, m, wrong, overstayed))
		if bad-spoiled <= allowed {
			return q.stalled(lag, f)
		} else if rate < 1 || len(wrong) == 0 {
			return q.atEnd(f)
		}
		return f
	case bad+unknown > allowed:
		return bodiesNotKept(unknown)
	}
	return pass("%d of %s had the expected answer", all-bad-unknown, say.Count(all, "request"))
}

func firstWrong(q *inquiry, m *matcher, wrong, overstayed []int32) string {
	switch {
	case len(wrong) == 0:
		return fmt.Sprintf("the first of the others was still waiting after %s, when the phase ended", say.Time(q.waited(overstayed[0])))
	case !q.Answered(wrong[0]):
		return "the first of the others " + q.got(wrong[0])
	}
	return fmt.Sprintf("the first of the others %s, but %s", q.got(wrong[0]), m.fit(q.Run, wrong[0]).flaw)
}

func tooFew(requests int, purpose string) finding {
	return unsure("Only %s could be judged, and %s needs %d. Lengthen the phase or raise the rate.", say.Count(requests, "request"), purpose, minSample)
}
