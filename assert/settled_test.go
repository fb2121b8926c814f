package assert

import (
	"strings"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

func TestAPhaseSettlesOnceNothingOfItIsOpen(t *testing.T) {
	s := emptyStory()
	s.forwards = true
	s.healthy().phase("outage", 2*time.Second, "error").every(pace, fallsBackAtOnce)
	slow := s.request(time.Second)
	s.Ending = history.Running
	expect := []Expectation{
		{Phase: "outage", Check: &Responses{Max: 100 * ms}},
		{Phase: "outage", Check: &Retries{Calls: toDB, MaxAttempts: 1}},
		{Phase: "recovery", Check: &Recovers{}},
	}
	wantUnsettled := func(why string) {
		t.Helper()
		if results, settled := Settled(&s.History, "outage", expect); settled {
			t.Errorf("it settled although %s: %v", why, results)
		}
	}
	s.phase("recovery", 5*time.Second).every(pace, visit.succeeds).last().Unfinished = true
	wantUnsettled("a request is in flight")
	slow.answer(3*time.Second, 200, "late")

	results, settled := Settled(&s.History, "outage", expect)
	if !settled || len(results) != 2 {
		t.Fatalf("got %v, %t", results, settled)
	}
	if wantResult(t, results[0], Fail); strings.HasPrefix(results[0].Message, "So far") {
		t.Errorf("a failure stands: %s", results[0].Message)
	}
	wantResult(t, results[1], Pass, "So far: No request made more than 1 attempt")
	if _, settled := Settled(&s.History, "recovery", expect); settled {
		t.Error("the running phase settled")
	}

	expect = append(expect, Expectation{Phase: "outage", Check: &AlertFires{Within: time.Minute}})
	wantUnsettled("the alert still has time to fire")
}
