package assert

import (
	"testing"
	"time"
)

func TestARunThatLeavesTheTargetFailingIsNoPass(t *testing.T) {
	broken := takes(ms, 500)
	oneInFive := func(v visit) {
		if v.n%5 == 0 {
			broken(v)
		} else {
			v.succeeds()
		}
	}
	for name, test := range map[string]struct {
		target func(visit)
		check  Check
		says   string
	}{
		"every answer is a 500":     {target: broken, says: "30 of 30 requests failed"},
		"some answers are":          {target: oneInFive, says: "6 of 30 requests failed"},
		"no request is answered":    {target: func(visit) {}, says: "failed although no fault was on"},
		"only calls are checked":    {target: broken, check: &BreakerStaysClosed{Calls: toDB}, says: "30 of 30"},
		"other traffic is checked":  {target: broken, check: &Responses{Requests: Requests{Traffic: []string{"admin"}}}, says: "30 of 30"},
		"it recovers in the phase":  {target: firstThen(15, broken, visit.succeeds)},
		"the scenario expects 500s": {target: broken, check: &Responses{SuccessRate: new(Share(0))}},
	} {
		t.Run(name, func(t *testing.T) {
			s := survivedOutage().phase("after", 1500*ms).every(pace, test.target)
			expect := []Expectation{{Phase: "outage", Check: &Responses{}}}
			if test.check != nil {
				expect = append(expect, Expectation{Phase: "after", Check: test.check})
			}
			report := Judge(&s.History, expect)
			findings := report.Results[len(expect):]
			if test.says == "" {
				if len(findings) > 0 {
					t.Fatalf("want no finding, got %+v", findings)
				}
				return
			}
			if report.Verdict == Pass || len(findings) != 1 || findings[0].Check != "recovery" || findings[0].Phase != "after" {
				t.Fatalf("want a finding about recovery, got %+v", report)
			}
			wantResult(t, findings[0], Inconclusive, test.says)
		})
	}
}

func TestATargetThatBreaksWithoutAnyFaultIsNoPass(t *testing.T) {
	s := newStory().phase("later", time.Second).every(pace, takes(ms, 500))
	if report := Judge(&s.History, []Expectation{{Phase: "healthy", Check: &Responses{}}}); report.Verdict != Inconclusive {
		t.Errorf("got %+v", report)
	}
}

func TestOnlyWhatIsStillBrokenExplainsAFailingEnd(t *testing.T) {
	for action, explained := range map[string]bool{"": true, "pause": true, "start": false, "restart": false} {
		s := newStory().phase("outage", time.Second).act("kill", "db").every(pace, visit.succeeds).phase("after", time.Second)
		if action != "" {
			s.act(action, "db")
		}
		s.every(pace, takes(ms, 500))
		if report := Judge(&s.History, []Expectation{{Phase: "outage", Check: &Responses{}}}); (report.Verdict == Pass) != explained {
			t.Errorf("after %q: %+v", action, report)
		}
	}
}
