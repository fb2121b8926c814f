package audit

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

func unchanged(*history.Call) {}

func TestTimeout(t *testing.T) {
	s := healthyStory().withTimeout()
	s.mustSay(t, "Timeout", "400ms (")
	s.mustFind(t)

	s = healthyStory().inject(history.StepReaction, Hang).send().staysOpen().wait(400 * ms).fallsBack().wait(time.Second)
	s.mustSay(t, "Timeout", "401ms, leaving the call open")
	s.mustFind(t, "leaks_calls")

	s = healthyStory().inject(history.StepReaction, Hang).send().staysOpen().wait(5 * time.Second)
	s.mustSay(t, "Timeout", "not seen within 5s")
	s.mustFind(t, "no_timeout")
	if proof := s.report().Findings[0].Proof; !slices.Equal(proof.Requests, []int{40}) || !slices.Equal(proof.Calls, []int{40}) {
		t.Errorf("the finding points to %+v", proof)
	}
}

func TestAFaultThatEndsWithTheAnswerShowsNoLackOfATimeout(t *testing.T) {
	s := healthyStory().inject(history.StepReaction, Hang).send().staysOpen().wait(400 * ms).fallsBack().wait(-47 * ms)
	s.mustSay(t, "Timeout", "not measured")
	s.mustFind(t)
}

func TestBodyTimeout(t *testing.T) {
	s := healthyStory().withTimeout().inject(history.StepReaction, StalledBody).send().staysOpen().wait(2 * time.Second)
	s.mustSay(t, "Timeout", "400ms for the headers, not for the body")
	s.mustFind(t, "no_body_timeout")

	s = healthyStory().withTimeout().inject(history.StepReaction, StalledBody).send().timesOut(400 * ms).fallsBack()
	s.mustFind(t)
	s.inject(history.StepReaction, TrickledBody).send().staysOpen().wait(2 * time.Second)
	s.mustSay(t, "Timeout", "400ms for each read")
	s.mustFind(t, "no_body_timeout")
}

func TestPartialBody(t *testing.T) {
	cut := func() *story {
		return healthyStory().withTimeout().inject(history.StepReaction, CutBody).send().isCut(unchanged)
	}
	cut().answer(200, "y").mustFind(t, "accepts_partial_body")
	cut().fallsBack().mustFind(t)
}

func TestLongRetryAfter(t *testing.T) {
	healthyStory().inject(history.StepReaction, LongWait).send().fails(429).wait(5*time.Second).mustFind(t, "unbounded_retry_after")
	healthyStory().inject(history.StepReaction, LongWait).send().fails(429).fallsBack().mustFind(t)
}

func TestAttempts(t *testing.T) {
	s := healthyStory().inject(history.StepReaction, Unavailable).repeat(3, func(s *story) *story {
		return s.send().fails(503).wait(100 * ms).fails(503).wait(200 * ms).fails(503).fallsBack()
	})
	s.mustSay(t, "Attempts", "3, pausing 100ms and 200ms")
	s.mustSay(t, "Dependence", "soft")
}

func TestALateReplayIsNoAttempt(t *testing.T) {
	s := healthyStory().inject(history.StepReaction, Reset)
	s.send().isCut(func(c *history.Call) { c.Reused = true }).wait(60 * ms).isCut(unchanged).fallsBack()
	s.send().isCut(unchanged).fallsBack()
	if r, _ := s.report().Use("pay", "work").Reaction(Reset); r.Attempts != 1 {
		t.Errorf("got %d attempts", r.Attempts)
	}
}

func TestDuplicateWrites(t *testing.T) {
	repeats := func(key uint64) *story {
		withKey := func(c *history.Call) { c.IdempotencyKey = key }
		return healthyStory().inject(history.StepReaction, LostReply).send().isCut(withKey).wait(100 * ms).isCut(withKey).fallsBack()
	}
	repeats(0).mustFind(t, "duplicate_writes")
	repeats(7).mustFind(t)
}

func meetsError(s *story) *story { return s.send().fails(503).fallsBack() }

func turnedAway(s *story) *story { return s.send().fallsBack() }

func (s *story) opensAfter(failures int) *story {
	return s.inject(history.StepBreaker, Unavailable).repeat(failures, meetsError).repeat(20, turnedAway).repeat(1, meetsError).repeat(12, turnedAway)
}

func TestBreaker(t *testing.T) {
	s := healthyStory().opensAfter(5).opensAfter(5)
	s.mustSay(t, "Breaker", "opens after 5 failed calls in a row")
	s.mustSay(t, "Cooldown", "1.0")

	healthyStory().opensAfter(40).opensAfter(11).mustSay(t, "Breaker", "opens after 40, then 11 failed calls, as if by their rate")
}

func TestABreakerWithAShortCooldown(t *testing.T) {
	probedEvery := func(requests int) func(*story) *story {
		return func(s *story) *story { return meetsError(s.repeat(requests, turnedAway)) }
	}
	s := healthyStory().inject(history.StepBreaker, Unavailable).repeat(2, meetsError).repeat(10, probedEvery(5))
	if b := s.report().Dependencies[0].Uses[0].Breaker; b != nil {
		t.Errorf("too few requests in a row show a breaker, and too many were turned away to deny one; got %q", b.Describe("call"))
	}
	s.repeat(2, probedEvery(12)).mustSay(t, "Breaker", "opens after 2 ")
}

func TestWhatIsNoBreaker(t *testing.T) {
	t.Run("a short pause", func(t *testing.T) {
		s := healthyStory().inject(history.StepBreaker, Unavailable).repeat(5, meetsError).repeat(6, turnedAway).repeat(50, meetsError)
		s.mustSay(t, "Breaker", "not seen within")
	})
	t.Run("an opening that does not repeat", func(t *testing.T) {
		healthyStory().opensAfter(30).inject(history.StepBreaker, Unavailable).repeat(120, meetsError).mustSay(t, "Breaker", "not seen within")
	})
}

func TestABreakerIsAdvisedWhereUsersWait(t *testing.T) {
	for timeout, want := range map[time.Duration][]string{400 * ms: nil, 2 * time.Second: {"no_breaker"}} {
		s := healthyStory().inject(history.StepReaction, Hang).send().timesOut(timeout).fallsBack()
		s.inject(history.StepBreaker, Unavailable).repeat(120, meetsError).mustFind(t, want...)
	}
}

// burst sends 20 requests at once, of which so many call. The others wait.
func (s *story) burst(calls int) *story {
	s.inject(history.StepBurst, Hang)
	for i := range 20 {
		s.send()
		if i < calls {
			s.staysOpen()
		}
	}
	return s.wait(700 * ms)
}

func TestALimitMustRepeat(t *testing.T) {
	healthyStory().burst(6).burst(6).burst(6).mustSay(t, "Concurrency", "6 calls at once")
	healthyStory().burst(9).burst(10).burst(12).mustSay(t, "Concurrency", "not measured")
	healthyStory().burst(1).burst(5).burst(20).mustSay(t, "Concurrency", "no limit seen within 20 calls")
}

func queuesWork(s *story) *story { return s.send().answer(202, "accepted").succeeds().wait(20 * ms) }

func TestBackgroundWork(t *testing.T) {
	failsOnce := func() *story {
		s := newStory("mail").repeat(40, queuesWork).inject(history.StepReaction, Unavailable).send().answer(202, "accepted").fails(503)
		return s.step(history.StepWatch, Unavailable).wait(3 * time.Second)
	}
	failsOnce().mustFind(t, "loses_background_work")
	failsOnce().mustSay(t, "Dependence", "in the background")
	failsOnce().succeeds().wait(ms).mustFind(t)
}

func TestWorkThatRacesWithTheAnswerIsInTheBackground(t *testing.T) {
	s := newStory("mail").repeat(10, func(s *story) *story {
		return s.repeat(3, func(s *story) *story { return s.send().succeeds().answer(202, "accepted") }).repeat(1, queuesWork)
	})
	s.mustSay(t, "Dependence", "in the background")
}

func cachedStory() *story {
	s := newStory("origin")
	s.head.Method, s.forwards = "GET", true
	return s.repeat(4, func(s *story) *story {
		return s.send().answer(200, "offers").succeeds().repeat(9, func(s *story) *story { return s.send().answer(200, "offers") })
	})
}

func TestACacheThatRefreshesInTheBackground(t *testing.T) {
	s := cachedStory().inject(history.StepReaction, LongOutage).send().fails(503).answer(200, "offers").wait(6 * time.Second)
	s.send().fails(503).answer(503, "unavailable").mustSay(t, "Dependence", "soft for 6.05s")

	s = cachedStory().inject(history.StepReaction, Throttled).send().fails(429).answer(429, "slow down")
	s.step(history.StepRecovery, Throttled).wait(3*time.Second).send().answer(429, "slow down").send().succeeds().answer(200, "offers")
	s.Audit.Steps[2].Succeeded = true
	s.mustFind(t, "caches_errors")
}

func TestAPageFromTheCacheIsNoTimeout(t *testing.T) {
	s := cachedStory().inject(history.StepReaction, Hang).send().staysOpen().wait(70*ms).answer(200, "offers").wait(time.Second)
	call := &s.Calls[len(s.Calls)-1]
	call.End, call.Outcome = call.Start+500*ms, history.CallerLeft
	call.Trouble.Holds[0].End = call.End
	s.mustSay(t, "Timeout", "500ms; requests do not wait for it")
	s.mustFind(t)
}

func TestReplicasAreOneDependency(t *testing.T) {
	atOther := func(s *story) *story { return s.send().succeedsAt("b").answer(200, "your order is paid") }
	balanced := func() *story {
		s := newStory("a", "b").repeat(20, func(s *story) *story { return atOther(s.healthy()) })
		s.inject(history.StepReaction, Unavailable).send().fails(503).answer(503, "unavailable").inject(history.StepFailover, Refused)
		s.Audit.Steps[2].Other = "a"
		return s
	}
	s := balanced().repeat(12, atOther)
	s.mustSay(t, "Dependence", "redundant")
	s.mustFind(t)
	if b := s.report().Dependencies[1]; b.PartOf != "a" {
		t.Errorf("got %+v", b)
	}
	balanced().repeat(12, func(s *story) *story { return atOther(s).send().answer(502, "bad gateway") }).mustFind(t, "no_failover")
}

func TestHealthChecksDuringRequestsAreNoCallsOfTheirs(t *testing.T) {
	checksHealth := func(s *story) *story {
		return s.call(ms, func(c *history.Call) { c.Method, c.Path = "GET", "/health" })
	}
	s := checksHealth(newStory("pay")).repeat(40, func(s *story) *story { return checksHealth(s.send().succeeds()).answer(200, "paid") })
	s.mustSay(t, "Healthy", "40 calls in 40 requests")
}

func TestDeadConnections(t *testing.T) {
	waits := func(s *story) *story { return s.send().wait(400*ms).answer(504, "too slow") }
	silent := func() *story { return healthyStory().withTimeout().inject(history.StepReaction, SilentDrop) }
	silent().repeat(40, waits).mustFind(t, "keeps_dead_connections")
	silent().repeat(40, func(s *story) *story { return waits(s).healthy() }).mustFind(t)
	silent().repeat(4, waits).repeat(10, (*story).healthy).mustFind(t)
}

func TestAFailureOfAnotherDependencyIsNotBlamedOnTheFault(t *testing.T) {
	s := newStory("pay", "db").repeat(40, func(s *story) *story { return s.send().succeeds().succeedsAt("db").answer(200, "paid") })
	s.inject(history.StepReaction, Unavailable).send().fails(503)
	s.call(500*ms, func(c *history.Call) { c.Proxy, c.Outcome, c.Status = "db", history.CallerLeft, 0 }).answer(500, "oops")
	s.send().fails(503).succeedsAt("db").fallsBack()
	s.mustSay(t, "Dependence", "soft")
}

func TestHardDependenciesAreRankedByHarm(t *testing.T) {
	for _, c := range []struct {
		store     history.Store
		statement history.Statement
		want      Severity
	}{
		{history.KeyValue, history.Statement{Command: "GET", Shape: "GET ?", Key: "page:?", Role: history.Read}, High},
		{history.KeyValue, history.Statement{Command: "GET", Shape: "GET ?", Key: "session:?", Role: history.Read}, Medium},
		{history.Database, history.Statement{Command: "SELECT", Shape: "SELECT ?", Role: history.Read}, Low},
	} {
		s := newStory("store")
		s.head, s.Audit.Dependencies[0].Store = history.Head{Proxy: "store", Statement: &c.statement}, c.store
		s.repeat(40, (*story).healthy).inject(history.StepReaction, ServerError).send().fails(503).answer(500, "oops")
		if found := s.report().Findings; len(found) != 1 || found[0].Severity != c.want {
			t.Errorf("%+v: found %v, want one that is %s", c.statement, found, c.want)
		}
	}
}

func TestAccept(t *testing.T) {
	s := healthyStory().inject(history.StepReaction, Hang).send().staysOpen().wait(5 * time.Second)
	s.inject(history.StepReaction, Unavailable).send().fails(503).answer(502, "failed")
	reader := Reader{Accept: []Acceptance{{Finding: "no_timeout", Proxy: "pay", Reason: "known"}, {Finding: "hard_dependency", Proxy: "db", Reason: "other"}}}
	r := reader.Report(&s.History)
	if len(r.Findings) != 2 || r.Findings[0].Accepted != "" || r.Findings[1].Accepted != "known" || len(r.Notes) != 1 {
		t.Errorf("got %+v, with the notes %q", r.Findings, r.Notes)
	}
	if (Acceptance{Finding: "no_timeouts"}).Validate() == nil {
		t.Error("a finding that does not exist can be accepted")
	}
}

func TestAnUnfinishedStepProvesNothing(t *testing.T) {
	s := healthyStory().inject(history.StepReaction, Hang).send().staysOpen().wait(time.Second)
	s.Audit.Steps[1].Unfinished = true
	s.mustFind(t)
}

func TestReadingAsItGoesGivesTheSameReport(t *testing.T) {
	var reader Reader
	s := healthyStory()
	for _, play := range []func(*story) *story{(*story).withTimeout, func(s *story) *story { return s.opensAfter(5) }, meetsError, turnedAway} {
		reader.Report(&s.History)
		play(s)
	}
	if got, want := reader.Report(&s.History), s.report(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
