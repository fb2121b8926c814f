package assert

import (
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

func usesStandby(v visit) {
	v.call(3*ms, 4*ms, 200).Proxy = "standby"
	v.answer(5*ms, 200, "served by the standby")
}

func TestFailsOver(t *testing.T) {
	check := &FailsOver{From: "db", To: "standby", Within: time.Second}
	play := func(effect string) func(*story, func(visit)) {
		return func(s *story, target func(visit)) {
			s.Proxies = append(s.Proxies, history.Proxy{Name: "standby"})
			under(effect, 3*time.Second, pace)(s, target)
		}
	}
	wantEach(t, check, play("error"), map[string]outcome{
		"after five errors": {firstThen(5, failsFast, usesStandby), Pass, "after 250ms"},
		"by a retry":        {func(v visit) { v.errs(ms, 2*ms, 503); usesStandby(v) }, Pass, "after 0ms"},
		"too late":          {firstThen(30, failsFast, usesStandby), Fail, "within 1s"},
		"never":             {failsFast, Fail, "got 502"},
		"every other":       {alternately(usesStandby, failsFast), Fail, "got 502"},
		"only a fallback":   {firstThen(5, failsFast, answersAtOnce), Fail, "without a successful call to standby"},
		"db still serves":   {firstThen(1, failsFast, alternately(usesStandby, visit.succeeds)), Fail, "still served through db"},
		"the standby fails": {func(v visit) {
			v.errs(ms, 2*ms, 503)
			v.call(3*ms, 4*ms, 500).Proxy = "standby"
			v.answer(5*ms, 200, "queued")
		}, Fail, "without a successful call"},
	})
	wantEach(t, check, play("refuse"), map[string]outcome{"unseen calls to db": {usesStandby, Pass, "after 0ms"}})
	wantEach(t, &FailsOver{From: "standby", To: "db"}, play("error"), map[string]outcome{
		"nothing to move": {visit.succeeds, Inconclusive, "nothing to move"},
	})
}
