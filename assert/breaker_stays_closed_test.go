package assert

import (
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

func TestBreakerStaysClosed(t *testing.T) {
	check := &BreakerStaysClosed{Calls: toDB}
	wantEach(t, check, under("error", 4*time.Second, pace), map[string]outcome{
		"calls flow":        {failsFast, Pass, "100% of 80 requests"},
		"it opens":          {firstThen(5, failsFast, answersAtOnce), Fail, "75 requests in a row"},
		"it opens for once": {firstThen(5, failsFast, firstThen(15, answersAtOnce, failsFast)), Fail, "10 requests in a row"},
		"it flaps":          {alternately(failsFast, answersAtOnce), Fail, "Only 50%"},
		"a brief pause":     {firstThen(5, failsFast, firstThen(9, answersAtOnce, failsFast)), Inconclusive, "short cooldown"},
		"the target is down": {
			firstThen(5, failsFast, func(v visit) { v.end(ms, history.Failed, history.Response{}) }), Fail, "down or stuck",
		},
	})
	wantEach(t, check, under("error", 400*ms, pace), map[string]outcome{"too few": {failsFast, Inconclusive, "Only 8 requests"}})
}
