package assert

import (
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

func (s *story) starve(from, to time.Duration) *story {
	s.Starvations = append(s.Starvations, history.Starvation{Service: "shop", Span: s.span(from, to)})
	return s
}

// oneError has only the request that is due after 5s go wrong.
func oneError() *story {
	return newStory().phase("outage", 10*time.Second, "error").every(pace, func(v visit) {
		if v.n == 100 {
			failsFast(v)
		} else {
			failsThen(200, "queued")(v)
		}
	})
}

func TestAStarvedServiceIsNotBlamed(t *testing.T) {
	check := &Responses{}
	oneError().want(t, check, Fail)
	oneError().starve(0, 250*ms).want(t, check, Fail)
	oneError().starve(-time.Second, 0).want(t, check, Fail)
	oneError().starve(4900*ms, 5150*ms).want(t, check, Inconclusive, "kept shop from the CPU")
	wantFigure(t, oneError().starve(0, 750*ms).starve(time.Second, 1500*ms).want(t, check, Inconclusive), "starved_ms", 1250)

	survivedOutage().starve(0, 2*time.Second).want(t, check, Pass)
}

func TestAStarvedBaselineIsStillBroken(t *testing.T) {
	s := newStory().starve(0, time.Second)
	s.Requests[3].Response.Status = 500
	if BrokenBaseline(&s.History, []Expectation{{Phase: "healthy", Check: &Responses{}}}) == "" {
		t.Error("faults would be injected after a failed baseline")
	}
}

// The target's timer may start well before a starved service gets its call out.
func TestStarvationBeforeACallExplainsAnEarlyHangUp(t *testing.T) {
	withAndWithoutIDs(t, func(t *testing.T, s *story) {
		outage(s).every(pace, func(v visit) {
			if v.n == 0 {
				givesUpAfter(50 * ms)(v)
			} else {
				givesUpAfter(400 * ms)(v)
			}
		})
		check := &TimeoutFires{Calls: toDB, Within: 600 * ms, NotBefore: 300 * ms}
		s.starve(-time.Second, -500*ms).want(t, check, Fail, "sooner than")
		s.starve(-250*ms, 0).want(t, check, Inconclusive, "kept shop from the CPU")
	})
}
