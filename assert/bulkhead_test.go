package assert

import (
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

// admits is a target that calls for n of every 12 requests, and turns the others away.
func admits(n int, call func(visit)) func(visit) {
	return func(v visit) {
		if v.n%12 < n {
			call(v)
		} else {
			answersAtOnce(v)
		}
	}
}

func TestBulkheadHolds(t *testing.T) {
	slow := givesUpAfter(595 * ms)
	wantEach(t, &BulkheadHolds{Calls: toDB, MaxConcurrent: 4}, under("hang", 3*time.Second, pace), map[string]outcome{
		"four":              {admits(4, slow), Pass, "at most 4 were in flight"},
		"fewer":             {admits(2, slow), Pass, "at most 2 were in flight"},
		"four for ever":     {firstThen(4, waitsForever, answersAtOnce), Pass, "at most 4 were in flight"},
		"five":              {admits(5, slow), Fail, "5 calls to db were in flight"},
		"no limit":          {slow, Fail, "at most 4 should be"},
		"abandoned calls":   {admits(4, answersAndLeaks), Fail, "abandoned calls"},
		"too little demand": {givesUpAfter(170 * ms), Inconclusive, "was not tested"},
		"the proxy sees the hang-up late": {admits(4, func(v visit) {
			v.hangs(ms, 605*ms)
			v.answer(598*ms, 200, "queued")
		}), Pass, "at most 4"},
		"over the limit, but only just":  {firstThen(50, givesUpAfter(280*ms), answersAtOnce), Inconclusive, "too briefly"},
		"a breaker holds the calls back": {firstThen(5, failsFast, firstThen(6, waitsForever, answersAtOnce)), Inconclusive, "was not tested"},
	})
}

func TestBulkheadIsPerReplica(t *testing.T) {
	s := emptyStory().phase("healthy", 3*time.Second).every(pace, visit.succeeds)
	s.phase("outage", 3*time.Second, "hang").every(pace, firstThen(8, waitsForever, answersAtOnce))
	s.want(t, &BulkheadHolds{Calls: toDB, MaxConcurrent: 4}, Fail)
	s.Proxies[0] = history.Proxy{Name: "db", Replicas: []string{"a", "b"}}
	for i, call := range s.Calls {
		call.Replica = s.Proxies[0].Replicas[i%2]
	}
	wantFigure(t, s.want(t, &BulkheadHolds{Calls: toDB, MaxConcurrent: 4}, Pass, "each of 2 replicas"), "peak_concurrent", 4)
}

func TestBulkheadIsForEachInstanceOfTheDependency(t *testing.T) {
	for held, row := range map[int]outcome{
		8:  {want: Pass, says: "at most 4 were in flight in each of 2 pools, 8 in all"},
		9:  {want: Fail, says: "5 calls to db were in flight"},
		4:  {want: Pass, says: "at most 4 were in flight."},
		60: {want: Fail, says: "30 calls"},
	} {
		s := newStory().phase("outage", 3*time.Second, "hang").every(pace, firstThen(held, waitsForever, answersAtOnce))
		s.Proxies = append(s.Proxies, history.Proxy{Name: "twin"})
		for i, call := range s.Calls {
			call.Proxy = s.Proxies[i%2].Name
		}
		s.want(t, &BulkheadHolds{Calls: toDB, MaxConcurrent: 4, Replicas: []string{"twin"}}, row.want, row.says)
	}
}
