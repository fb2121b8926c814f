package assert

import (
	"strings"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

// A message states what was seen, and gives a cause only where the records point to it.

func wantNoMention(t *testing.T, result Result, phrase string) {
	t.Helper()
	if strings.Contains(result.Message, phrase) {
		t.Errorf("%s: want no %q in: %s", result.Check, phrase, result.Message)
	}
}

func TestAPauseInCallsSaysWhatItLacks(t *testing.T) {
	slowly := func(v visit) { v.answer(90*ms, 200, "queued") }
	s := newStory().phase("outage", time.Second, "error").every(pace, firstThen(5, failsFast, alternately(slowly, answersAtOnce)))
	result := s.want(t, &BreakerOpens{Calls: toDB}, Inconclusive, "15 requests in a row made no call to db", "7 of them took longer")
	wantNoMention(t, result, "it takes 10")
}

func TestAStallOfTheRunnerDoesNotExplainUnknownCallers(t *testing.T) {
	s := newStory().phase("outage", 3*time.Second, "error").stall(time.Second, 1028*ms).every(pace, retriesAfter(70*ms, 140*ms))
	wantNoMention(t, s.want(t, &Retries{Calls: toDB, Backoff: true}, Inconclusive, "unclear which request"), "held up")
}

func TestAStallOfTheRunnerIsCountedOnce(t *testing.T) {
	s := emptyStory()
	s.forwards = true
	s.healthy().phase("outage", 600*ms, "error").stall(10*ms, 600*ms).every(pace, retriesAfter(70*ms, 140*ms))
	s.want(t, &Retries{Calls: toDB, Backoff: true}, Inconclusive, "could not be measured", "held up for 215ms")
}

func TestALackOfCPUExplainsOnlyWhatADelayCan(t *testing.T) {
	for name, test := range map[string]struct {
		effect string
		target func(visit)
		check  Check
	}{
		"no fallback in 80": {"error", failsFast, &FallbackRenders{Answer: queued}},
		"no answer in 80":   {"hang", waitsForever, &FallbackRenders{Answer: queued}},
		"no timeout":        {"hang", waitsForever, &TimeoutFires{Calls: toDB, Within: 600 * ms}},
		"a fourth attempt":  {"error", retriesAfter(ms, ms, ms), &Retries{Calls: toDB, MaxAttempts: 3}},
	} {
		t.Run(name, func(t *testing.T) {
			newStory().phase("outage", 4*time.Second, test.effect).starve(0, time.Second).every(pace, test.target).want(t, test.check, Fail)
		})
	}
	late := outage(newStory()).starve(0, time.Second).every(pace, givesUpAfter(700*ms))
	late.want(t, &TimeoutFires{Calls: toDB, Within: 600 * ms}, Inconclusive, "from the CPU")
}

func TestATricklingBodyIsNotAMissingTimeout(t *testing.T) {
	s := newStory().phase("outage", 3*time.Second, "bandwidth").every(time.Second, func(v visit) {
		v.call(ms, 900*ms, 200).Trouble = &history.Trouble{Faults: []int{1}}
		v.answer(901*ms, 200, "done")
	})
	wantNoMention(t, s.want(t, &TimeoutFires{Calls: toDB, Within: 600 * ms}, Fail, "its body was still coming"), "no timeout")
}

func TestSleepingForRetryAfterIsNotAMissingTimeout(t *testing.T) {
	s := newStory().phase("outage", 3*time.Second, "error").every(pace, func(v visit) {
		v.errs(ms, 2*ms, 503).Trouble.RetryAfter = time.Hour
		v.end(time.Second, history.TimedOut, history.Response{})
	})
	wantNoMention(t, s.want(t, &FallbackRenders{Answer: queued}, Fail, "Retry-After of 1h"), "Without a timeout")
}

func TestAnotherRequestsIDIsNotAnOpenBreaker(t *testing.T) {
	s := newStory().phase("outage", time.Second, "latency").phase("recovery", time.Second)
	s.RunID = "123445678901"
	s.every(pace, func(v visit) { v.answer(ms, 200, "order c4a05f1e-1234-4567-8901-000000000007") })
	wantNoMention(t, s.want(t, &Recovers{}, Fail, "the id of another request"), "breaker")
}

func TestPooledConnectionsAreNotAnUnusedProxy(t *testing.T) {
	s := emptyStory()
	s.Proxies[0].TCP = true
	s.Calls = []history.Call{{Head: &history.Head{Proxy: "db"}, Start: ms, Outcome: history.CallOpen}}
	s.phase("healthy", time.Second).every(pace, answersAtOnce).phase("outage", time.Second, "tls").every(pace, answersAtOnce)
	result := wantResult(t, s.judge(&Responses{}).Results[1], Inconclusive, "kept 1 connection from before")
	wantNoMention(t, result, "No call went through")
}

func TestCallsThatStopForGoodAreNotCalledABreaker(t *testing.T) {
	s := newStory().phase("outage", 2*time.Second, "error").every(pace, firstThen(5, failsFast, answersAtOnce))
	wantNoMention(t, s.want(t, &BreakerOpens{Calls: toDB}, Pass, "Calls to db stopped", "No later call showed it to be a breaker"), "opened")
	s = newStory().phase("outage", 2*time.Second, "error").every(pace, probesAt(failsFast, 30))
	s.want(t, &BreakerOpens{Calls: toDB}, Pass, "A call came again after 1.5s")
}
