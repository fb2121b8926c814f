package assert

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

// retriesAfter is a target whose calls all fail, and that pauses this long between them.
func retriesAfter(pauses ...time.Duration) func(visit) {
	return func(v visit) {
		at := ms
		v.errs(at, at+ms, 503)
		for _, pause := range pauses {
			at += ms + pause
			v.errs(at, at+ms, 503)
		}
		v.answer(at+2*ms, 502, "failed")
	}
}

func TestRetriesCountsAttempts(t *testing.T) {
	wantEach(t, &Retries{Calls: toDB, MinAttempts: 2, MaxAttempts: 3}, under("error", 2*time.Second, pace), map[string]outcome{
		"three":            {retriesAfter(5*ms, 5*ms), Pass, "3 attempts"},
		"four":             {retriesAfter(5*ms, 5*ms, 5*ms), Fail, "made 4 attempts"},
		"one":              {failsFast, Fail, "after 1 attempt instead of at least 2"},
		"one request of 4": {firstThen(1, retriesAfter(ms, ms, ms), retriesAfter(ms)), Fail, "made 4 attempts"},
		"nothing failed":   {firstThen(0, failsFast, visit.succeeds), Inconclusive, "nothing to retry"},
		"the breaker cuts the last one short": {
			firstThen(2, retriesAfter(ms, ms), firstThen(3, failsFast, answersAtOnce)), Pass, "None gave up after fewer than 2",
		},
		"the limit is never reached": {func(v visit) {
			v.errs(ms, 2*ms, 503)
			v.call(10*ms, 11*ms, 200)
			v.answer(12*ms, 200, "done")
		}, Inconclusive, "run out of attempts"},
	})
}

func TestARequestFromBeforeThePhaseIsHeldToTheLimit(t *testing.T) {
	for attempts, want := range map[int]Verdict{2: Pass, 4: Fail} {
		withAndWithoutIDs(t, func(t *testing.T, s *story) {
			s.phase("slow", time.Second, "latency").every(pace, visit.succeeds).phase("outage", time.Second, "error")
			retriesAfter(slices.Repeat([]time.Duration{ms}, attempts-1)...)(s.request(-ms / 2))
			second := s.request(pace)
			second.errs(ms, 2*ms, 503)
			second.call(4*ms, 5*ms, 200)
			second.answer(6*ms, 200, "done")
			s.want(t, &Retries{Calls: toDB, MaxAttempts: 2}, want, fmt.Sprint(attempts, " attempts"))
		})
	}
}

func TestRetriesThatOverlapAreJudgedByCounts(t *testing.T) {
	for _, test := range []struct {
		check Retries
		want  Verdict
		says  string
	}{
		{Retries{MaxAttempts: 2}, Fail, "should make at most 2 attempts"},
		{Retries{MinAttempts: 4}, Fail, "should make at least 4 attempts"},
		{Retries{MaxAttempts: 3}, Inconclusive, "forward traceparent"},
		{Retries{MinAttempts: 3}, Inconclusive, "forward traceparent"},
		{Retries{Backoff: true}, Inconclusive, "forward traceparent"},
		{Retries{MaxAmplification: 3}, Pass, "times the baseline's"},
		{Retries{MaxAmplification: 2}, Fail, "at most 2 times"},
	} {
		s := newStory().phase("outage", 3*time.Second, "error").every(pace, retriesAfter(70*ms, 140*ms))
		test.check.Calls = toDB
		s.want(t, &test.check, test.want, test.says)
	}
	s := newStory().phase("outage", 3*time.Second, "hang").every(pace, givesUpAfter(300*ms))
	s.want(t, &Retries{Calls: toDB, MaxAttempts: 1}, Pass, "1 attempt")
}

func TestRetriesAreNotOtherCallsOfTheRequest(t *testing.T) {
	fetches := func(call func(visit, time.Duration, time.Duration, int16) *history.Call, status int16) func(visit) {
		return func(v visit) {
			for _, path := range []string{"/rows/1", "/rows/2", "/prices"} {
				call(v, ms, 2*ms, status).Path = path
			}
			v.answer(3*ms, int(status), "done")
		}
	}
	s := emptyStory().phase("healthy", time.Second).every(pace, fetches(visit.call, 200))
	s.phase("outage", time.Second, "error").every(pace, fetches(visit.errs, 503))
	wantFigure(t, s.want(t, &Retries{Calls: toDB, MaxAttempts: 1}, Pass), "amplification", 1)
}

func TestRetriesMayDifferInTheirBodies(t *testing.T) {
	s := newStory().phase("outage", time.Second, "error").every(pace, retriesAfter(ms, ms))
	for i := range s.Calls {
		s.Calls[i].BodyHash = uint64(i)
	}
	s.want(t, &Retries{Calls: toDB, MaxAttempts: 2}, Fail, "3 attempts")
}

func TestRetriesAfterTheAnswerAreNotOverlooked(t *testing.T) {
	withAndWithoutIDs(t, func(t *testing.T, s *story) {
		s.phase("outage", time.Second, "error").every(pace, func(v visit) {
			failsFast(v)
			v.errs(20*ms, 21*ms, 503)
		})
		s.want(t, &Retries{Calls: toDB, MaxAttempts: 1}, map[bool]Verdict{true: Fail, false: Inconclusive}[s.forwards])
	})
}

// cutThen makes calls at once, which are all cut. Only the first is on a reused connection, and only if reused is set.
func cutThen(calls int, reused bool) func(visit) {
	return func(v visit) {
		for i := range time.Duration(calls) {
			cut := v.errs(ms+2*i*ms, 2*ms+2*i*ms, 0)
			cut.Reused, cut.Outcome = reused && i == 0, history.CallDropped
		}
		v.answer(10*ms, 502, "failed")
	}
}

func TestWhatMayBeAReplayProvesNoLimit(t *testing.T) {
	play := under("drop", time.Second, pace)
	wantEach(t, &Retries{Calls: toDB, MaxAttempts: 2}, play, map[string]outcome{
		"three calls, one in doubt":      {cutThen(3, true), Inconclusive, "made 3 calls to db, of which 1 came at once"},
		"two calls, one in doubt":        {cutThen(2, true), Pass, "20 replays"},
		"new connections show three":     {firstThen(5, cutThen(3, true), cutThen(3, false)), Fail, "3 attempts"},
		"new connections show two":       {firstThen(5, cutThen(3, true), cutThen(2, false)), Pass, "5 replays"},
		"too few are on new connections": {firstThen(18, cutThen(3, true), cutThen(2, false)), Inconclusive, "Use an error fault"},
	})
	wantEach(t, &Retries{Calls: toDB, MaxAmplification: 2}, play, map[string]outcome{
		"three calls, one in doubt": {cutThen(3, true), Inconclusive, "3 times with those"},
	})
}

func TestRetriesBackoff(t *testing.T) {
	scattered := func(first, last time.Duration) func(visit) {
		return func(v visit) { retriesAfter(first*time.Duration(1+v.n*7%20)/20, last*time.Duration(1+v.n*11%20)/20)(v) }
	}
	play := under("error", 20*time.Second, 250*ms)
	wantEach(t, &Retries{Calls: toDB, Backoff: true}, play, map[string]outcome{
		"doubles":             {retriesAfter(20*ms, 40*ms), Pass, "20ms before the first retry and 40ms"},
		"doubles with jitter": {scattered(50*ms, 100*ms), Pass, "median pause"},
		"fixed":               {retriesAfter(20*ms, 20*ms), Fail, "do not grow"},
		"fixed with jitter":   {scattered(50*ms, 50*ms), Fail, "do not grow"},
		"none":                {retriesAfter(0, ms/2), Fail, "do not grow"},
		"a single retry":      {retriesAfter(20 * ms), Fail, "no pauses to compare"},
		"a single request":    {firstThen(1, retriesAfter(20*ms, 40*ms), visit.succeeds), Inconclusive, "from chance"},
	})
	wantEach(t, &Retries{Calls: toDB, Jitter: true}, play, map[string]outcome{
		"jitter":           {scattered(50*ms, 100*ms), Pass, "10ms to 90ms"},
		"no jitter":        {retriesAfter(50*ms, 100*ms), Fail, "no jitter"},
		"timer noise":      {func(v visit) { retriesAfter(50*ms + time.Duration(v.n%3)*ms)(v) }, Fail, "no jitter"},
		"some late timers": {func(v visit) { retriesAfter(50*ms + time.Duration(max(0, v.n%10-5))*ms)(v) }, Fail, "no jitter"},
		"a starved target": {func(v visit) {
			late := time.Duration(v.n%10) * ms
			v.errs(late, late+ms, 503)
			v.errs(2*late+50*ms, 2*late+51*ms, 503)
			v.answer(2*late+52*ms, 502, "failed")
		}, Inconclusive, "from chance"},
	})
}

func TestRetriesAcrossReplicas(t *testing.T) {
	s := newStory().phase("outage", 5*time.Second, "error").every(250*ms, func(v visit) {
		retriesAfter(20*ms, 20*ms)(v)
		second := &v.story.Calls[len(v.story.Calls)-2]
		second.Head = new(*second.Head)
		second.Proxy = "other"
	})
	s.Proxies = append(s.Proxies, history.Proxy{Name: "other"})
	s.want(t, &Retries{Calls: toDB, MaxAttempts: 2}, Pass, "more than 2 attempts")
	s.want(t, &Retries{Calls: toDB, Replicas: []string{"other"}, MaxAttempts: 2}, Fail, "made 3 attempts")
	s.want(t, &Retries{Calls: toDB, Replicas: []string{"other"}, MinAttempts: 3, MaxAttempts: 3}, Pass, "3 attempts")
	s.want(t, &Retries{Calls: toDB, Replicas: []string{"unknown"}, MaxAttempts: 3}, Inconclusive, "no proxy called")
}

func TestRetriesMinPause(t *testing.T) {
	wantEach(t, &Retries{Calls: toDB, MinPause: 40 * ms}, under("error", 5*time.Second, 250*ms), map[string]outcome{
		"just long enough":     {retriesAfter(40 * ms), Pass, "was 40ms"},
		"a few short ones":     {firstThen(3, retriesAfter(ms), retriesAfter(50*ms)), Pass, "was 50ms"},
		"too short":            {retriesAfter(39 * ms), Fail, "at least 40ms"},
		"only the first is":    {retriesAfter(100*ms, ms, ms), Fail, "was 1ms"},
		"too few to be sure":   {firstThen(4, retriesAfter(ms), visit.succeeds), Inconclusive, "there were 4"},
		"it does not go again": {failsFast, Inconclusive, "there were 0"},
	})
}

func TestAStarvedTargetDoesNotPassForOneThatPauses(t *testing.T) {
	s := newStory().phase("outage", 5*time.Second, "error").every(250*ms, retriesAfter(50*ms)).starve(0, 5*time.Second)
	s.want(t, &Retries{Calls: toDB, MinPause: 40 * ms}, Inconclusive, "busy enough")
}

func TestStarvationIsNoExcuseForPausesThatAreTooShort(t *testing.T) {
	s := newStory().phase("outage", 5*time.Second, "error").every(250*ms, retriesAfter(ms)).starve(0, 5*time.Second)
	s.want(t, &Retries{Calls: toDB, MinPause: 40 * ms}, Fail, "at least 40ms")
}

func TestRetriesHonorRetryAfter(t *testing.T) {
	told := func(target func(visit)) func(visit) {
		return func(v visit) {
			before := len(v.story.Calls)
			target(v)
			for _, call := range v.story.Calls[before:] {
				call.Trouble.RetryAfter = time.Second
			}
		}
	}
	check := &Retries{Calls: toDB, HonorsRetryAfter: true}
	wantEach(t, check, under("error", 6*time.Second, 1200*ms), map[string]outcome{
		"waits":      {told(retriesAfter(time.Second)), Pass, "No retry came sooner"},
		"gives up":   {told(failsFast), Pass, "gave up instead"},
		"too soon":   {told(retriesAfter(900 * ms)), Fail, "after 900ms"},
		"never told": {retriesAfter(10 * ms), Inconclusive, "retry_after"},
	})
	s := newStory().phase("outage", 3*time.Second, "error").every(pace, told(retriesAfter(210*ms)))
	s.want(t, check, Fail, "before the first Retry-After had run out")
	s = newStory().phase("outage", 3*time.Second, "error").every(pace, told(retriesAfter(1010*ms)))
	s.want(t, check, Inconclusive, "forward traceparent")
}

func TestRetriesCannotBeCountedUnderRefuse(t *testing.T) {
	s := newStory().phase("outage", time.Second, "refuse").every(pace, answersAtOnce)
	s.want(t, &Retries{Calls: toDB, MaxAttempts: 1}, Inconclusive, "cannot be counted")
}
