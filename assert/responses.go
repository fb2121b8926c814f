package assert

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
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

	IncludeInFlight bool `yaml:"include_in_flight" doc:"Also judge the requests that are answered only after the phase's faults have ended."`
}

func (*Responses) name() string { return "responses" }

func (c *Responses) traits() traits {
	return traits{needsNoFault: true, judgesAnswersOf: &c.Requests, longRun: onOutline, looksAhead: c.IncludeInFlight}
}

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

func (c *Responses) judge(ev *evaluation) finding {
	m, err := c.wanted().matcher()
	if err != nil {
		return inconclusive("%v.", err)
	}
	if c.IncludeInFlight {
		ev.conditionsEnd = ev.End
	}
	answers := answerTally{matcher: m}
	var latencies []*latencyTally
	for _, limit := range c.limits() {
		if limit.limit > 0 {
			latencies = append(latencies, &latencyTally{latencyLimit: limit, ev: ev})
		}
	}
	var sample facts.Histogram
	straddling, overdue := ev.sweep(ev.Select(c.Traffic...), max(c.P50, c.P95, c.P99, c.Max), func(request *facts.Request) {
		sample.Add(request.Latency())
		answers.add(request)
		for _, tally := range latencies {
			tally.add(request, request.End)
		}
	})
	for _, limit := range c.limits() {
		if sample.Count > 0 {
			ev.measureTime(limit.name, sample.Quantile(limit.share))
		}
	}
	verdict := c.judgeAnswers(ev, &answers, overdue)
	for _, tally := range latencies {
		verdict = worst(verdict, tally.verdict(straddling))
	}
	all, unserved := answers.ended+len(overdue), answers.unserved+len(overdue)
	ev.count("requests", all)
	if all > 0 {
		ev.measureRatio("availability", 1-facts.Ratio(unserved, all))
	}
	nines := facts.Nines(unserved, all)
	if nines > 0 {
		ev.count("nines", nines)
	}
	if verdict.verdict == Pass {
		verdict.message += fmt.Sprintf("; p50 %s, p99 %s, max %s", format.Duration(sample.Quantile(0.5)), format.Duration(sample.Quantile(0.99)), format.Duration(sample.Max))
		for _, tally := range latencies {
			verdict.message += fmt.Sprintf("; %s may be %s", tally.name, format.Duration(tally.limit))
		}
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

// answerTally compares the requests that ended with an answer.
type answerTally struct {
	*matcher
	// unknown counts those whose answer was not kept.
	ended, unserved, unknown int
	wrong                    requestCount
	// disturbed counts the wrong ones that a stall of the runner, of up to lag, could explain.
	disturbed int
	lag       time.Duration
}

func (t *answerTally) add(request *facts.Request) {
	t.ended++
	if !request.Served() {
		t.unserved++
	}
	switch f := t.fit(request); {
	case f.unknown:
		t.unknown++
	case !f.ok():
		t.wrong.add(request)
		if stall := request.Disturbed(); stall > 0 {
			t.disturbed, t.lag = t.disturbed+1, max(t.lag, stall)
		}
	}
}

func (c *Responses) judgeAnswers(ev *evaluation, t *answerTally, overdue []*facts.Request) finding {
	m, wrong, unknown := t.matcher, t.wrong.first, t.unknown
	all, rate := t.ended+len(overdue), *cmp.Or(c.SuccessRate, new(Share(1)))
	bad, allowed := t.wrong.count+len(overdue), all-facts.Rank(all, float64(rate))
	if all > 0 {
		ev.measureRatio("success_rate", 1-facts.Ratio(bad+unknown, all))
	}
	switch {
	case t.ended == 0 && !slices.ContainsFunc(overdue, func(r *facts.Request) bool { return !m.fit(r).ok() }):
		return inconclusive("0 requests ended in this phase, so there is nothing to judge. Lengthen it, raise the rate, or limit the wait with max.")
	case rate > 0 && rate < 1 && all < facts.MinSample && bad < all:
		return tooFew(all, "a success_rate")
	case bad > allowed:
		ev.citeRequests(slices.Concat(wrong, overdue)...)
		f := fail("%d of %s (%s) had the expected answer, not %v: %s.", all-bad, format.Count(all, "request"),
			format.Percent(1-facts.Ratio(bad, all)), rate, firstWrong(ev, m, wrong, overdue))
		if bad-t.disturbed <= allowed {
			return ev.excuse(t.lag, f)
		} else if rate < 1 || len(wrong) == 0 {
			return ev.provisional(f)
		}
		return f
	case bad+unknown > allowed:
		return bodiesNotKept(unknown)
	case rate == 0 || c.wanted().empty():
		return pass("%s ended in time", format.Count(all, "request"))
	}
	return pass("%d of %s had the expected answer", all-bad-unknown, format.Count(all, "request"))
}

func firstWrong(ev *evaluation, m *matcher, wrong, overdue []*facts.Request) string {
	switch {
	case len(wrong) == 0:
		return fmt.Sprintf("the first of the others was still waiting after %s, when the phase ended", format.Duration(ev.waited(overdue[0])))
	case !wrong[0].Answered():
		return "the first of the others " + whatCameOf(wrong[0])
	}
	return fmt.Sprintf("the first of the others %s, but %s", whatCameOf(wrong[0]), m.fit(wrong[0]).flaw)
}

func tooFew(requests int, purpose string) finding {
	return inconclusive("Only %s could be judged, and %s needs %d. Lengthen the phase or raise the rate.", format.Count(requests, "request"), purpose, facts.MinSample)
}
