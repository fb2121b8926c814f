package assert

import (
	"math/rand/v2"
	"net/http"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
)

// inParts reads any history as a long one. At the usual pace, a part has 10 s and a margin 1 s.
func inParts(h *history.History) *facts.Reader {
	return facts.NewReader(h, facts.Limits{Part: 200, Margin: 20, Baseline: 100})
}

// wantInParts judges a check of the named phase in parts, and expects the verdict that the whole run gives.
func (s *story) wantInParts(t *testing.T, phase string, check Check, verdict Verdict, phrases ...string) Result {
	t.Helper()
	expect := []Expectation{{Phase: phase, Check: check}}
	wantResult(t, Judge(&s.History, expect).Results[0], verdict)
	return wantResult(t, judge(inParts(&s.History), expect).Results[0], verdict, phrases...)
}

func TestPartsGiveTheVerdictsOfTheWholeRun(t *testing.T) {
	all, lessSure := 0, 0
	// These begin with a target whose full pool looks like an open breaker if the edge of a part lacks a request.
	const firstSeed = 66
	for seed := firstSeed; seed < firstSeed+*targets/5; seed++ {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		d, w := drawTarget(random)
		w.length = max(25*time.Second, 500*w.gap)
		h, claimed := &simulate(d, w, random).History, claims(d, w)
		expect := append(expectations(claimed),
			Expectation{Phase: "outage", Check: &FallbackRenders{Answer: Answer{Status: []Status{"5xx"}}}},
			Expectation{Phase: "outage", Check: &Cancels{Calls: toDB, Within: 600 * ms}},
			Expectation{Phase: "recovery", Check: &BreakerStaysClosed{Calls: Calls{Proxy: "db", Requests: Requests{Window: Window{After: 12 * time.Second}}}}})
		whole, parts := Judge(h, expect).Results, judge(inParts(h), expect).Results
		if len(whole) != len(parts) {
			t.Fatalf("seed %d: the findings about the run differ: %v and %v", seed, whole[len(expect):], parts[len(expect):])
		}
		for i, got := range parts {
			all++
			wrong := i < len(claimed) && (claimed[i].holds && got.Verdict == Fail || claimed[i].broke && got.Verdict == Pass)
			switch want := whole[i]; {
			case got.Verdict == want.Verdict:
			case got.Verdict == Inconclusive:
				lessSure++
				t.Logf("seed %d: %s is only inconclusive: %s", seed, want.Check, got.Message)
			case wrong || want.Verdict != Inconclusive || i >= len(claimed):
				t.Errorf("seed %d, %+v under %+v:\nwhole, %s: %s\nin parts, %s: %s", seed, d, w, want.Verdict, want.Message, got.Verdict, got.Message)
			}
		}
	}
	if lessSure*100 > all {
		t.Errorf("%d of %d verdicts became inconclusive", lessSure, all)
	}
}

// longOutage has a minute of errors, in which the request numbered odd does something else than the others.
func longOutage(forwards bool, odd int, usual, other func(visit)) *story {
	s := emptyStory()
	s.forwards = forwards
	return s.healthy().phase("outage", time.Minute, "error").every(pace, func(v visit) {
		if v.n == odd {
			other(v)
		} else {
			usual(v)
		}
	})
}

func fallsBackAtOnce(v visit) {
	v.errs(ms, 2*ms, 503)
	v.answer(5*ms, 200, "queued")
}

func TestOneBadRequestIsFoundInAnyPart(t *testing.T) {
	rows := map[string]struct {
		check Check
		bad   func(visit)
	}{
		"no fallback": {&FallbackRenders{Answer: Answer{Contains: []string{"queued"}}}, func(v visit) { v.errs(ms, 2*ms, 503); v.answer(5*ms, 500, "") }},
		"wrong body":  {&Responses{Answer: Answer{Contains: []string{"queued"}}}, func(v visit) { v.answer(5*ms, 200, "") }},
		"a retry long after the answer": {&Retries{Calls: toDB, MaxAttempts: 1}, func(v visit) {
			fallsBackAtOnce(v)
			v.errs(time.Minute-v.offset-10*ms, time.Minute-v.offset-9*ms, 503)
		}},
	}
	for name, row := range rows {
		t.Run(name, func(t *testing.T) {
			longOutage(true, -1, fallsBackAtOnce, nil).wantInParts(t, "outage", row.check, Pass)
			for _, odd := range []int{0, 199, 200, 201, 220, 700, 1199} {
				s := longOutage(true, odd, fallsBackAtOnce, row.bad)
				slices.SortStableFunc(s.Calls, func(a, b history.Call) int { return int(a.Start - b.Start) })
				evidence := s.wantInParts(t, "outage", row.check, Fail).Evidence
				if want := 20 + odd; !slices.Equal(evidence.Requests, []int{want}) {
					t.Errorf("the evidence is %v, not request %d", evidence.Requests, want)
				}
				for _, call := range evidence.Calls {
					if s.Calls[call].Requests[0] != 21+odd {
						t.Errorf("the evidence has a call of request %v", s.Calls[call].Requests)
					}
				}
			}
		})
	}
}

func TestAWriteThatIsRepeatedMuchLaterIsFound(t *testing.T) {
	for _, forwards := range []bool{true, false} {
		s := emptyStory()
		s.forwards = forwards
		write := func(call *history.Call, order int) { call.Method, call.BodyHash = http.MethodPost, uint64(order) }
		succeeds := func(v visit) { write(v.call(ms, 3*ms, 200), v.id); v.answer(5*ms, 200, "done") }
		s.phase("healthy", time.Second).every(pace, succeeds)
		s.phase("outage", time.Minute, "error").every(pace, func(v visit) { write(v.errs(ms, 2*ms, 503), v.id); v.answer(5*ms, 200, "queued") })
		s.wantInParts(t, "outage", &NoDuplicateWrites{Calls: toDB}, Pass)

		s.phase("recovery", time.Minute).every(pace, func(v visit) {
			succeeds(v)
			if v.n == 700 {
				early := visit{story: s, id: 300}
				after := v.record().Due + 4*ms - early.record().Due
				write(early.call(after, after+ms/2, 200), early.id)
			}
		})
		s.wantInParts(t, "outage", &NoDuplicateWrites{Calls: toDB}, Fail)
		s.wantInParts(t, "recovery", &NoDuplicateWrites{Calls: toDB}, Fail)
	}
}

func TestPartsWithNothingToJudgeDoNotSpoilAPass(t *testing.T) {
	s := longOutage(true, 700, visit.succeeds, fallsBackAtOnce)
	s.wantInParts(t, "outage", &FallbackRenders{Answer: Answer{Contains: []string{"queued"}}}, Pass, "It holds in 1 part", "in the other 5", "From 30s to 41s of the phase")
	s.wantInParts(t, "outage", &TimeoutFires{Calls: toDB, Within: time.Second}, Inconclusive, "0 calls to db stalled")
}

func TestABriefOpeningIsFoundAcrossTwoParts(t *testing.T) {
	for first := 185; first < 225; first += 3 {
		s := newStory().phase("calm", time.Minute, "latency").every(pace, func(v visit) {
			if v.n >= first && v.n < first+12 {
				v.answer(ms, 503, "open")
			} else {
				v.errs(ms, 2*ms, 404)
				v.answer(5*ms, 200, "done")
			}
		})
		s.wantInParts(t, "calm", &BreakerStaysClosed{Calls: toDB}, Fail, "requests in a row")
	}
}

func TestRecoveryIsTimedInAnyPart(t *testing.T) {
	for _, lastBad := range []int{-1, 5, 199, 215, 219, 400, 999} {
		s := longOutage(true, -1, fallsBackAtOnce, nil).phase("recovery", time.Minute).every(pace, func(v visit) {
			switch {
			case v.n <= lastBad && (v.n < 300 || v.n == lastBad || lastBad > 900):
				v.answer(ms, 200, "queued")
			case v.n == 1000 && lastBad < 999: // A slow first request of a part is no relapse.
				v.answer(90*ms, 200, "done")
			default:
				v.succeeds()
			}
		})
		took := time.Duration(lastBad+1) * pace
		wantFigure(t, s.wantInParts(t, "recovery", &Recovers{}, Pass), "recovered_after_ms", float64(took.Milliseconds()))
		if took > time.Second {
			s.wantInParts(t, "recovery", &Recovers{Within: took - time.Second}, Fail)
		}
	}
}

func TestALateRelapseIsNoRecovery(t *testing.T) {
	s := longOutage(true, -1, fallsBackAtOnce, nil).phase("recovery", time.Minute).every(pace, func(v visit) {
		if v.n == 810 {
			v.answer(ms, 200, "queued")
		} else {
			v.succeeds()
		}
	})
	s.wantInParts(t, "recovery", &Recovers{}, Fail, "had not recovered for good")
}

func TestABreakerThatOpensInALaterPartIsTimed(t *testing.T) {
	s := newStory().phase("outage", time.Minute, "error").every(pace, func(v visit) {
		if v.n < 700 {
			v.errs(ms, 2*ms, 503)
		}
		v.answer(5*ms, 200, "queued")
	})
	s.wantInParts(t, "outage", &BreakerOpens{Calls: toDB}, Pass, "after 35s and 700 calls")
	s.wantInParts(t, "outage", &BreakerOpens{Calls: toDB, MaxCalls: 600}, Fail)
	s.wantInParts(t, "outage", &BreakerOpens{Calls: toDB, Within: 5 * time.Second}, Fail)
	if whole, parts := BreakerStates(&s.History, "db"), statesOf(inParts(&s.History), "db"); len(whole) != 2 || !slices.Equal(whole, parts) {
		t.Errorf("the states are %v, but in parts %v", whole, parts)
	}
}

func TestAnOutlineGivesExactCountsAndFindings(t *testing.T) {
	s := longOutage(true, 700, visit.succeeds, func(v visit) { v.answer(900*ms, 500, "") })
	s.phase("after", time.Minute).every(pace, func(v visit) { v.answer(ms, 500, "") })
	s.Requests[100].Outcome = history.NotSent
	expect := []Expectation{{Phase: "outage", Check: &Responses{SuccessRate: new(Share(0.99)), P99: 10 * ms, Max: 500 * ms}}}
	whole, parts := Judge(&s.History, expect), judge(inParts(&s.History), expect)
	if len(whole.Results) != 4 || !reflect.DeepEqual(whole, parts) {
		t.Errorf("want a check and the findings fault_hits, load and recovery, alike in\n%+v and\n%+v", whole, parts)
	}
}

// A check that asked an outline for calls would panic, and only on a long run.
func TestEveryCheckTakesALongRun(t *testing.T) {
	s := longOutage(true, -1, fallsBackAtOnce, nil)
	for _, check := range Catalog() {
		expect := []Expectation{{Phase: "outage", Check: check}}
		if whole, parts := Judge(&s.History, expect), judge(inParts(&s.History), expect); whole.Verdict != parts.Verdict {
			t.Errorf("%s: %s, but %s in parts", check.name(), whole.Verdict, parts.Verdict)
		}
	}
}
