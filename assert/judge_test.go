package assert

import (
	"slices"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

// survivedOutage is a run in which every answer was good.
func survivedOutage() *story {
	return newStory().phase("outage", 2*time.Second, "error").every(pace, failsThen(200, "queued"))
}

func TestFindingsAboutTheRun(t *testing.T) {
	end := func(ending history.Ending) func(*story) {
		return func(s *story) { s.Ending, s.Reason, s.last().Unfinished = ending, "the reason", true }
	}
	death := func(at history.Time) func(*story) {
		return func(s *story) {
			end(history.ServiceDied)(s)
			s.Deaths = []history.Death{{Service: "shop", At: at, Status: "exit status 2", Output: "panic"}}
		}
	}
	for name, test := range map[string]struct {
		change     func(*story)
		finding    string
		run, check Verdict
		says       string
	}{
		"interrupted":            {end(history.Interrupted), "run", Inconclusive, Inconclusive, "interrupted"},
		"aborted":                {end(history.Aborted), "abort_if", Fail, Inconclusive, "the reason"},
		"could not be set up":    {end(history.SetupFailed), "setup", Inconclusive, Inconclusive, "the reason"},
		"a death before a fault": {death(500 * ms), "service_alive", Inconclusive, Inconclusive, "before any fault"},
		"a death under a fault":  {death(2 * time.Second), "service_alive", Fail, Inconclusive, "panic"},
		"a fault hit nothing": {func(s *story) { s.Calls = s.Calls[:20] },
			"fault_hits", Inconclusive, Pass, "No call went through that proxy in the phase"},
		"the proxy was bypassed": {func(s *story) { s.Calls = nil }, "fault_hits", Inconclusive, Pass, "${proxy.db.url}"},
		"a 5xx in the baseline":  {func(s *story) { s.Requests[3].Response.Status = 500 }, "baseline", Inconclusive, Pass, "1 of 20"},
		"an action failed": {func(s *story) { s.act("run", "false").Actions[0].Error = "exit status 1" },
			"action", Inconclusive, Pass, "exit status 1"},
		"a replica was lost": {func(s *story) { s.Gaps = []history.Gap{{Proxy: "db", Replica: "a", Span: s.span(0, time.Second)}} },
			"proxy_contact", Inconclusive, Inconclusive, "replica a"},
		"calls went round a local proxy": {func(s *story) { s.Gaps = []history.Gap{{Proxy: "db", Span: s.span(0, time.Second)}} },
			"proxy_contact", Inconclusive, Inconclusive, "Calls through db may"},
		"a request was not sent": {func(s *story) { s.Requests[30].Outcome = history.NotSent }, "load", Inconclusive, Pass, "1 of 40"},
		"something was not undone": {func(s *story) { s.Leftovers = []string{"iptables -D"} },
			"cleanup", Inconclusive, Pass, "iptables"},
	} {
		t.Run(name, func(t *testing.T) {
			s := survivedOutage()
			test.change(s)
			report := s.judge(&Responses{})
			if len(report.Results) != 2 || report.Results[1].Check != test.finding || report.Verdict != test.run {
				t.Fatalf("want %s with one finding, %s; got %+v", test.run, test.finding, report)
			}
			wantResult(t, report.Results[0], test.check)
			wantResult(t, report.Results[1], test.run, test.says)
		})
	}
}

func TestTheWorstVerdictIsTheRuns(t *testing.T) {
	holds, undecided, fails := &Responses{}, &Cancels{Calls: toDB, Within: time.Second}, &BreakerOpens{Calls: toDB}
	for verdict, runs := range map[Verdict][][]Check{
		Pass:         {{holds}},
		Inconclusive: {{}, {holds, undecided}},
		Fail:         {{fails, undecided, holds}},
	} {
		for _, checks := range runs {
			if report := survivedOutage().judge(checks...); report.Verdict != verdict {
				t.Errorf("want %s, got %+v", verdict, report)
			}
		}
	}
}

func TestFaultsThatNeedNoHit(t *testing.T) {
	refused := newStory().phase("outage", time.Second, "refuse").every(pace, answersAtOnce)
	optional := newStory().phase("outage", time.Second, "error").every(pace, answersAtOnce)
	optional.Faults[0].Optional = true
	repeated := survivedOutage().phase("still out", time.Second, "error").every(pace, answersAtOnce)
	for _, s := range []*story{refused, optional, repeated} {
		if report := s.judge(&Responses{}); report.Verdict != Pass {
			t.Errorf("got %+v", report)
		}
	}
	refused.Calls = nil
	if report := refused.judge(&Responses{}); report.Verdict != Inconclusive {
		t.Errorf("refusing on a proxy that was never used: got %+v", report)
	}
}

func TestNoCheckPassesInAPhaseThatNeverBegan(t *testing.T) {
	for _, check := range Catalog() {
		report := Judge(&newStory().History, []Expectation{{Phase: "outage", Check: check}})
		wantResult(t, report.Results[0], Inconclusive, "never began")
	}
}

func TestBrokenBaseline(t *testing.T) {
	s := emptyStory().phase("healthy", time.Second).every(pace, firstThen(1, takes(ms, 500), visit.succeeds))
	expect := func(check Check) []Expectation { return []Expectation{{Phase: "healthy", Check: check}} }
	if BrokenBaseline(&s.History, nil) == "" || BrokenBaseline(&s.History, expect(&Responses{})) == "" {
		t.Error("a 500 in the baseline went unnoticed")
	}
	if reason := BrokenBaseline(&s.History, expect(&Responses{SuccessRate: new(Share(0.9))})); reason != "" {
		t.Errorf("the baseline's own check allows it, but got: %s", reason)
	}

	s.want(t, &Responses{}, Fail)
	s.Ending = history.BaselineBroken
	s.want(t, &Responses{}, Inconclusive, "The baseline was broken")

	s.Ending = history.Completed
	s.phase("outage", time.Second, "error").every(pace, failsFast).want(t, &Responses{}, Inconclusive, "The baseline was broken")
}

func TestLiveWaitsForEvidence(t *testing.T) {
	expect := []Expectation{
		{Phase: "outage", Check: &BreakerOpens{Calls: toDB}},
		{Phase: "outage", Check: &Responses{}},
		{Phase: "recovery", Check: &Responses{}},
	}
	for elapsed, want := range map[time.Duration][]Verdict{
		500 * ms:  {"", Fail, ""},
		1200 * ms: {"", Fail, ""},
		2000 * ms: {Pass, Fail, ""},
	} {
		s := newStory().phase("outage", elapsed, "error").every(pace, firstThen(20, failsFast, answersAtOnce))
		s.Ending, s.last().Unfinished, s.last().Planned = history.Running, true, time.Minute
		var got []Verdict
		for _, result := range Live(&s.History, expect) {
			got = append(got, result.Verdict)
		}
		if !slices.Equal(got, want) {
			t.Errorf("after %v: got %q, want %q", elapsed, got, want)
		}
	}
}
