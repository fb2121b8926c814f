package assert

import (
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

// failsFast is a target whose call gets an error, which it passes on.
func failsFast(v visit) {
	v.errs(ms, 2*ms, 503)
	v.answer(3*ms, 502, "failed")
}

func answersAtOnce(v visit) { v.answer(ms, 200, "queued") }

// firstThen treats the first n requests of a phase in one way, and the rest in another.
func firstThen(n int, first, rest func(visit)) func(visit) {
	return func(v visit) {
		if v.n < n {
			first(v)
		} else {
			rest(v)
		}
	}
}

func TestBreakerOpens(t *testing.T) {
	for name, test := range map[string]struct {
		effect string
		target func(visit)
		want   Verdict
		says   string
	}{
		"after five errors":   {"error", firstThen(5, failsFast, answersAtOnce), Pass, "after 250ms and 5 calls"},
		"after five timeouts": {"hang", firstThen(11, givesUpAfter(300*ms), answersAtOnce), Pass, "11 calls"},
		"no breaker":          {"error", failsFast, Fail, "60 of 60 requests still called"},
		"too late":            {"error", firstThen(35, failsFast, answersAtOnce), Fail, "should have within 1.5s"},
		"too many calls":      {"error", firstThen(21, failsFast, answersAtOnce), Fail, "at most 20"},
		"a full pool refuses the rest": {
			"hang", firstThen(4, waitsForever, answersAtOnce), Fail, "full pool or a bulkhead",
		},
		"the rest queue for a full pool": {
			"hang", firstThen(4, givesUpAfter(300*ms), func(v visit) { v.answer(300*ms, 200, "queued") }), Fail, "not answered fast",
		},
		"the target is down": {
			"error", firstThen(5, failsFast, func(v visit) { v.end(ms, history.Failed, history.Response{}) }), Fail, "down or stuck",
		},
		"abandoned calls may fill a pool": {"hang", firstThen(8, answersAndLeaks, answersAtOnce), Inconclusive, "Use an error: fault"},
		"a probe shows that the pool has room": {"hang", func(v visit) {
			if v.n < 8 || v.n == 40 {
				answersAndLeaks(v)
			} else {
				answersAtOnce(v)
			}
		}, Pass, "8 calls"},
		"pauses too short to tell": {"error", func(v visit) {
			if v.n < 5 || v.n%8 == 4 {
				failsFast(v)
			} else {
				answersAtOnce(v)
			}
		}, Inconclusive, "it takes 10"},
		"refused calls cannot be counted": {"refuse", answersAtOnce, Inconclusive, "cannot be counted"},
		"no call was made to fail":        {"error", func(v visit) { v.answer(ms, 200, "done") }, Inconclusive, "a cache is more likely"},
	} {
		t.Run(name, func(t *testing.T) {
			withAndWithoutIDs(t, func(t *testing.T, s *story) {
				s.phase("outage", 3*time.Second, test.effect).every(pace, test.target)
				s.want(t, &BreakerOpens{Calls: toDB, Within: 1500 * ms, MaxCalls: 20}, test.want, test.says)
			})
		})
	}
}

func TestBreakerOpensMeasures(t *testing.T) {
	s := newStory().phase("outage", time.Second, "error").every(pace, firstThen(5, failsFast, answersAtOnce))
	result := s.want(t, &BreakerOpens{Calls: toDB}, Pass)
	wantFigure(t, result, "opened_after_ms", 250)
	wantFigure(t, result, "calls", 5)
	wantFigure(t, result, "requests_without_call", 15)
}

func TestBreakerOpensIsNotACache(t *testing.T) {
	missesEvery := func(n int, miss func(visit)) func(visit) {
		return func(v visit) {
			if v.n%n == 0 {
				miss(v)
			} else {
				v.answer(ms, 200, "done")
			}
		}
	}
	s := emptyStory().phase("healthy", time.Second).every(pace, func(v visit) { v.answer(ms, 200, "done") })
	s.phase("outage", 2*time.Second, "error").every(pace, missesEvery(40, failsFast))
	s.want(t, &BreakerOpens{Calls: toDB}, Inconclusive, "in the baseline either")

	s = emptyStory().phase("healthy", 3*time.Second).every(pace, missesEvery(15, visit.succeeds))
	s.phase("outage", 4*time.Second, "error").every(pace, missesEvery(15, failsFast))
	s.want(t, &BreakerOpens{Calls: toDB}, Fail, "still called")
}

func TestBreakerOpensIsNotADeath(t *testing.T) {
	s := newStory().phase("outage", 260*ms, "error").every(pace, failsFast)
	s.last().Unfinished, s.Ending, s.Deaths = true, history.ServiceDied, []history.Death{{Service: "shop", At: s.End}}
	s.want(t, &BreakerOpens{Calls: toDB}, Fail, "shop died")
}

func TestBreakerOpensNeedsRequests(t *testing.T) {
	s := newStory().phase("outage", time.Second, "error").every(4*pace, failsFast)
	s.want(t, &BreakerOpens{Calls: toDB}, Inconclusive, "Only 5 requests")
}

func TestBreakerOpensCannotSeeIntoPooledTCP(t *testing.T) {
	s := emptyStory().phase("healthy", time.Second).every(pace, firstThen(1, visit.succeeds, answersAtOnce))
	s.Proxies[0].TCP = true
	s.phase("outage", time.Second, "drop").every(pace, firstThen(1, failsFast, answersAtOnce))
	s.want(t, &BreakerOpens{Calls: toDB}, Inconclusive, "keeps its connections")
}

func TestBreakerOpensOnEveryReplica(t *testing.T) {
	for second, verdict := range map[int]Verdict{10: Pass, 1000: Fail} {
		s := emptyStory().phase("healthy", 2*time.Second).every(pace, visit.succeeds)
		s.phase("outage", 4*time.Second, "error").every(pace, func(v visit) {
			firstThen([]int{10, second}[v.n%2], failsFast, answersAtOnce)(v)
		})
		s.Proxies[0].Replicas = []string{"a", "b"}
		for _, call := range s.Calls {
			call.Replica = s.Proxies[0].Replicas[call.Start/pace%2]
		}
		s.want(t, &BreakerOpens{Calls: toDB}, verdict, "Replica ")
	}
}
