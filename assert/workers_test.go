package assert

import (
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

// inWorkers deals requests to the workers in turn. Each sees its own as numbered from 0.
func inWorkers(workers ...func(visit)) func(visit) {
	return func(v visit) {
		worker, before := v.n%len(workers), len(v.story.Calls)
		v.n /= len(workers)
		workers[worker](v)
		for i := before; i < len(v.story.Calls); i++ {
			v.story.Calls[i].Worker = worker + 1
		}
	}
}

func withTwoWorkers(effect string, first, second func(visit)) *story {
	s := emptyStory()
	s.Workers = []history.Worker{{ID: 1, Service: "shop", PID: 101}, {ID: 2, Service: "shop", PID: 102}}
	s.phase("healthy", time.Second).every(pace, inWorkers(visit.succeeds, visit.succeeds))
	return s.phase("outage", 6*time.Second, effect).every(pace, inWorkers(first, second))
}

func TestEachWorkerHasItsOwnBreaker(t *testing.T) {
	check, correct := &BreakerProbes{Calls: toDB, Max: 1, Cooldown: 1800 * ms}, probesAt(failsSlowly, 26, 48)
	withTwoWorkers("error", correct, correct).want(t, check, Pass, "each of 2 workers")
	withTwoWorkers("error", correct, probesAt(failsSlowly, 34, 56)).want(t, check, Pass, "each of 2 workers")
	withTwoWorkers("error", correct, probesAt(failsSlowly, 26, 27)).want(t, check, Fail, "Process 102 of shop", "2 calls through at once")
	withTwoWorkers("error", probesAt(failsSlowly, 16, 48), correct).want(t, check, Fail, "Process 101 of shop", "cooldown is too short")
	withTwoWorkers("error", correct, failsSlowly).want(t, &BreakerOpens{Calls: toDB}, Fail)
}

func TestEachWorkerHasItsOwnLimit(t *testing.T) {
	limit := func(n int) func(visit) { return firstThen(n, waitsForever, answersAtOnce) }
	check := &BulkheadHolds{Calls: toDB, MaxConcurrent: 3}
	withTwoWorkers("hang", limit(3), limit(3)).want(t, check, Pass, "in each of 2 workers, 6 in all")
	withTwoWorkers("hang", limit(2), limit(4)).want(t, check, Fail, "Process 102 of shop: 4 calls")
}

func TestWorkersThatCannotBeToldApartAreNotJudgedAsOne(t *testing.T) {
	probing, limited := probesAt(failsSlowly, 26, 48), firstThen(3, waitsForever, answersAtOnce)
	for check, s := range map[Check]*story{
		&BreakerProbes{Calls: toDB, Max: 1}:           withTwoWorkers("error", probing, probing),
		&BulkheadHolds{Calls: toDB, MaxConcurrent: 3}: withTwoWorkers("hang", limited, limited),
	} {
		for i := 0; i < len(s.Calls); i += 5 {
			s.Calls[i].Worker = 0
		}
		s.want(t, check, Inconclusive, "several workers")
	}
}

func TestOtherWorkersRequestsDoNotPartTheProbesOfOne(t *testing.T) {
	failsLate := func(v visit) {
		v.errs(ms, 700*ms, 503)
		v.answer(701*ms, 502, "failed")
	}
	s := withTwoWorkers("error", probesAt(failsLate, 34, 39), probesAt(failsLate, 48))
	s.want(t, &BreakerProbes{Calls: toDB, Max: 2, Cooldown: 1800 * ms}, Pass, "each of 2 workers")
	wantNoMention(t, s.want(t, &BreakerProbes{Calls: toDB, Max: 1, Cooldown: 1800 * ms}, Fail, "2 calls through at once"), "cooldown")
}

// Each breaker opens after three failures, but no worker was seen to call after two.
func TestAWorkerThatGetsNoRequestsForAWhileHasNotOpened(t *testing.T) {
	failing := func(took map[int]time.Duration) func(visit) {
		return func(v visit) {
			if after, calls := took[v.n]; calls {
				v.errs(ms, after, 503)
				v.answer(after+ms, 502, "failed")
			} else {
				answersAtOnce(v)
			}
		}
	}
	const slow = 700 * ms
	busy := failing(map[int]time.Duration{0: 150 * ms, 1: 110 * ms, 2: 30 * ms, 24: slow, 52: slow})
	idle := failing(map[int]time.Duration{0: 10 * ms, 1: 10 * ms, 7: slow, 8: slow, 9: slow, 40: slow})
	withTwoWorkers("error", busy, idle).want(t, &BreakerProbes{Calls: toDB, Max: 1, Cooldown: 1800 * ms}, Pass, "each of 2 workers")
}
