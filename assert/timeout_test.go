package assert

import (
	"net/http"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

// givesUpAfter is a target that closes its stalled call and then answers with its fallback.
func givesUpAfter(timeout time.Duration) func(visit) {
	return func(v visit) {
		if call := v.hangs(ms, ms+timeout); call.Outcome == history.CallAnswered {
			v.answer(call.End-v.record().Due+ms, 200, "done")
			return
		}
		v.answer(timeout+2*ms, 200, "queued")
	}
}

// waitsForever is a target without a timeout, under traffic that outlasts the phase.
var waitsForever = givesUpAfter(time.Hour)

// answersAndLeaks is a target that stops waiting, and leaves the call connected.
func answersAndLeaks(v visit) {
	v.hangs(ms, time.Hour)
	v.answer(300*ms, 200, "queued")
}

func outage(s *story) *story { return s.phase("outage", 3*time.Second, "hang") }

func TestTimeoutFiresAndCancels(t *testing.T) {
	for name, test := range map[string]struct {
		tell           func(*story)
		fires, cancels Verdict
		says           string
	}{
		"hangs up in time":       {func(s *story) { outage(s).every(pace, givesUpAfter(300*ms)) }, Pass, Pass, "after 300ms"},
		"hangs up late":          {func(s *story) { outage(s).every(pace, givesUpAfter(700*ms)) }, Fail, Fail, "took 700ms"},
		"no timeout":             {func(s *story) { outage(s).every(pace, waitsForever) }, Fail, Fail, "no timeout on this call"},
		"leaves the socket open": {func(s *story) { outage(s).every(pace, answersAndLeaks) }, Pass, Fail, "stayed connected"},
		"tries again beside the stalled call": {func(s *story) {
			outage(s).every(time.Second, func(v visit) {
				v.hangs(ms, time.Hour)
				v.hangs(400*ms, time.Hour)
				v.answer(800*ms, 200, "queued")
			})
		}, Pass, Fail, "given up"},
		"one call among many has no timeout": {func(s *story) {
			outage(s).every(pace, func(v visit) {
				if v.n == 7 {
					waitsForever(v)
				} else {
					givesUpAfter(300 * ms)(v)
				}
			})
		}, Fail, Fail, "Some of the target's calls"},
		"a breaker spares most requests while the first hang on": {func(s *story) {
			outage(s).every(pace, func(v visit) {
				if v.n < 3 {
					waitsForever(v)
				} else {
					v.answer(ms, 200, "queued")
				}
			})
		}, Fail, Fail, "3 calls to db stalled; none"},
		"freed by the traffic's timeout": {func(s *story) {
			outage(s).every(pace, func(v visit) {
				v.hangs(ms, 401*ms)
				v.end(400*ms, history.TimedOut, history.Response{})
			})
		}, Fail, Fail, "not the target's timeout"},
		"freed by a crash": {func(s *story) {
			outage(s).every(pace, func(v visit) {
				if left := 400*ms - v.offset; left > ms {
					v.hangs(ms, left)
					v.end(left, history.Failed, history.Response{})
				}
			})
			s.Ending, s.Deaths = history.ServiceDied, []history.Death{{Service: "shop", At: s.at(405 * ms)}}
		}, Fail, Fail, "A crash is not a timeout"},
		"freed by the end of the run": {func(s *story) {
			outage(s).every(pace, func(v visit) {
				call := v.errs(ms, ms, 0)
				call.End, call.Outcome, call.Trouble.Holds = 0, history.CallOpen, []history.Hold{{Span: history.Span{Start: call.Start}}}
			})
		}, Fail, Fail, "still waiting"},
		"the fault ends while every call is young": {func(s *story) {
			s.phase("blip", 500*ms, "hang").every(pace, waitsForever)
		}, Inconclusive, Inconclusive, "none for as long as 600ms"},
		"the fault ends when one call is too old": {func(s *story) {
			s.phase("blip", 640*ms, "hang").every(pace, waitsForever)
		}, Fail, Fail, "1 call to db stalled"},
		"errors come at once": {func(s *story) {
			s.phase("outage", time.Second, "error").every(pace, failsFast)
		}, Inconclusive, Inconclusive, "0 calls to db stalled"},
		"late by as much as the runner stalled": {func(s *story) {
			outage(s).stall(400*ms, 700*ms)
			givesUpAfter(700 * ms)(s.request(0))
		}, Inconclusive, Inconclusive, "chaos itself was held up for 300ms"},
		"later than the runner's stall explains": {func(s *story) {
			outage(s).stall(400*ms, 450*ms)
			givesUpAfter(900 * ms)(s.request(0))
		}, Fail, Fail, "took 900ms"},
		"a call in the background has no timeout": {func(s *story) {
			outage(s).every(time.Second, func(v visit) {
				v.hangs(ms, time.Hour)
				v.answer(5*ms, 200, "done")
			})
		}, Fail, Fail, "no request waiting on it"},
		"the caller is the traffic itself": {func(s *story) {
			s.Proxies[0].Inbound = true
			outage(s).every(pace, givesUpAfter(300*ms))
		}, Fail, Fail, "stands in front of the target"},
		"connecting times out": {func(s *story) {
			s.phase("outage", 3*time.Second, "blackhole").every(pace, func(v visit) { v.answer(300*ms, 200, "queued") })
		}, Pass, Inconclusive, "after 300ms"},
		"connecting takes too long": {func(s *story) {
			s.phase("outage", 3*time.Second, "blackhole").every(pace, func(v visit) { v.answer(2*time.Second, 200, "queued") })
		}, Fail, Inconclusive, "none was given up"},
	} {
		t.Run(name, func(t *testing.T) {
			withAndWithoutIDs(t, func(t *testing.T, s *story) {
				test.tell(s)
				s.want(t, &TimeoutFires{Calls: toDB, Within: 600 * ms}, test.fires, test.says)
				s.want(t, &Cancels{Calls: toDB, Within: 600 * ms}, test.cancels)
			})
		})
	}
}

func TestTimeoutFiresNotBefore(t *testing.T) {
	for timeout, verdict := range map[time.Duration]Verdict{100 * ms: Fail, 270 * ms: Fail, 295 * ms: Pass, 400 * ms: Pass} {
		withAndWithoutIDs(t, func(t *testing.T, s *story) {
			outage(s).every(pace, givesUpAfter(timeout))
			result := s.want(t, &TimeoutFires{Calls: toDB, Within: 600 * ms, NotBefore: 300 * ms}, verdict)
			wantFigure(t, result, "timeout_ms", float64(timeout/ms))
		})
	}
}

// Every other request is answered from a cache that takes as long as the timeout would, so that without ids any
// stalled call could be paired with an answer that came in time.
func TestTimeoutFiresDoesNotPairStalledCallsWithOtherAnswers(t *testing.T) {
	withAndWithoutIDs(t, func(t *testing.T, s *story) {
		outage(s).every(pace, func(v visit) {
			if v.n%2 == 0 {
				waitsForever(v)
			} else {
				v.answer(300*ms, 200, "queued")
			}
		})
		result := s.judge(&TimeoutFires{Calls: toDB, Within: 600 * ms}).Results[0]
		if result.Verdict == Pass || s.forwards && result.Verdict != Fail {
			t.Errorf("got %s: %s", result.Verdict, result.Message)
		}
	})
}

// Each first attempt is late. But the retry of an older request always comes in time to pass for its own.
func TestTimeoutFiresDoesNotPairStalledCallsWithOtherRetries(t *testing.T) {
	withAndWithoutIDs(t, func(t *testing.T, s *story) {
		s.phase("outage", 3*time.Second, "hang")
		for i := range time.Duration(20) {
			v := s.request(i * pace)
			v.hangs(ms, time.Hour)
			v.hangs(720*ms, time.Hour)
			v.answer(800*ms, 200, "queued")
		}
		result := s.want(t, &TimeoutFires{Calls: toDB, Within: 600 * ms}, Fail)
		if given := result.Measured["given_up"]; given > 20 {
			t.Errorf("%v calls were given up in time, but only the 20 retries can have been", given)
		}
	})
}

func TestAFailedCommandIsNotAlwaysGivingUp(t *testing.T) {
	for exitCode, want := range map[string]Verdict{"1": Pass, "28": Inconclusive, "124": Inconclusive} {
		s := newStory()
		s.Traffic[0].Kind = history.CommandTraffic
		outage(s).every(time.Second, func(v visit) {
			v.hangs(ms, 300*ms)
			v.answer(302*ms, 500, "").Header = http.Header{"Exit-Code": {exitCode}}
		})
		s.want(t, &TimeoutFires{Calls: toDB, Within: 600 * ms}, want)
	}
}

func TestTimeoutFiresLooksOnlyAtMatchingCalls(t *testing.T) {
	withAndWithoutIDs(t, func(t *testing.T, s *story) {
		outage(s).every(pace, func(v visit) {
			givesUpAfter(300 * ms)(v)
			v.hangs(2*ms, time.Hour).Path = "/audit"
		})
		s.want(t, &Cancels{Calls: Calls{Proxy: "db", Match: &Match{Path: "/rows"}}, Within: 600 * ms}, Pass)
		s.want(t, &Cancels{Calls: Calls{Proxy: "db", Match: &Match{Path: "/audit"}}, Within: 600 * ms}, Fail)
		s.want(t, &Cancels{Calls: Calls{Proxy: "db", Match: &Match{Path: "/other"}}, Within: 600 * ms}, Inconclusive)
	})
}

func TestATimeoutAsLongAsAHealthyRequest(t *testing.T) {
	for name, test := range map[string]struct {
		answer  string
		verdict Verdict
		says    string
	}{
		"a fallback may have waited": {"queued", Inconclusive, "unusual answer in the usual time"},
		"the usual answer has not":   {"done", Fail, "none was given up"},
	} {
		for ids, forwards := range map[string]bool{"ids": true, "no ids": false} {
			t.Run(name+"/"+ids, func(t *testing.T) {
				s := emptyStory()
				s.forwards = forwards
				s.phase("healthy", 2*time.Second).every(pace, func(v visit) {
					v.succeeds()
					v.answer(300*ms, 200, "done")
				})
				outage(s).every(pace, func(v visit) {
					v.hangs(ms, time.Hour)
					v.answer(300*ms, 200, test.answer)
				})
				s.want(t, &TimeoutFires{Calls: toDB, Within: 600 * ms}, test.verdict, test.says)
			})
		}
	}
}
