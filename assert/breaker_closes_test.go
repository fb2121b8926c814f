package assert

import (
	"testing"
	"time"
)

func recoversFrom(effect string, outage func(visit)) func(*story, func(visit)) {
	return func(s *story, target func(visit)) {
		s.phase("outage", 2*time.Second, effect).every(pace, outage).phase("recovery", 3*time.Second).every(pace, target)
	}
}

func TestBreakerCloses(t *testing.T) {
	check, closes := &BreakerCloses{Calls: toDB, Within: time.Second}, firstThen(10, answersAtOnce, visit.succeeds)
	wantEach(t, check, recoversFrom("error", probesAt(failsFast)), map[string]outcome{
		"after 500ms":     {closes, Pass, "after 500ms"},
		"at once":         {visit.succeeds, Pass, "after 0ms"},
		"too late":        {firstThen(30, answersAtOnce, visit.succeeds), Fail, "due after 1.45s made no call"},
		"never":           {answersAtOnce, Fail, "had not closed"},
		"only a probe":    {firstThen(10, answersAtOnce, firstThen(11, visit.succeeds, answersAtOnce)), Fail, "had not closed"},
		"it opens again":  {firstThen(30, closes, firstThen(40, answersAtOnce, visit.succeeds)), Fail, "had not closed for good"},
		"half of the way": {alternately(visit.succeeds, answersAtOnce), Fail, "had not closed"},
	})
	for name, outage := range map[string]func(visit){
		"no breaker":     failsFast,
		"already closed": firstThen(5, failsFast, firstThen(25, answersAtOnce, visit.succeeds)),
		"a full pool":    firstThen(4, waitsForever, answersAtOnce),
	} {
		wantEach(t, check, recoversFrom("hang", outage), map[string]outcome{name: {visit.succeeds, Inconclusive, "nothing to close"}})
	}
	wantEach(t, check, recoversFrom("refuse", answersAtOnce), map[string]outcome{
		"seen open after refuse": {closes, Pass, "after 500ms"},
		"unseen under refuse":    {visit.succeeds, Inconclusive, "nothing to close"},
	})
	wantEach(t, &BreakerCloses{Calls: toDB}, recoversFrom("error", probesAt(failsFast)), map[string]outcome{
		"at the last moment": {firstThen(55, answersAtOnce, visit.succeeds), Inconclusive, "only 5 requests followed"},
	})
}
