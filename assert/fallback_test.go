package assert

import (
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

var queued = Answer{Status: []Status{"200"}, Contains: []string{"queued"}}

func failsThen(status int, body string) func(visit) {
	return func(v visit) {
		v.errs(ms, 2*ms, 503)
		v.answer(3*ms, status, body)
	}
}

func alternately(even, odd func(visit)) func(visit) {
	return func(v visit) { []func(visit){even, odd}[v.n%2](v) }
}

func TestFallbackRenders(t *testing.T) {
	fallsBack := failsThen(200, "queued")
	for name, test := range map[string]struct {
		effect string
		target func(visit)
		want   Verdict
		says   string
	}{
		"on every error":            {"error", fallsBack, Pass, "60 of 60"},
		"on every timeout":          {"hang", givesUpAfter(300 * ms), Pass, "none did in the baseline"},
		"while the breaker is open": {"error", firstThen(5, fallsBack, answersAtOnce), Pass, "60 of 60"},
		"when calls are refused":    {"refuse", answersAtOnce, Pass, "60 of 60"},
		"only where the call fails": {"error", alternately(fallsBack, visit.succeeds), Pass, "30 of 30"},
		"no fallback":               {"error", failsFast, Fail, "no fallback for this failure"},
		"only once the breaker is open": {
			"error", firstThen(1, failsFast, answersAtOnce), Fail, "59 of 60",
		},
		"another fallback":       {"error", failsThen(200, "try later"), Fail, "may differ from the one described"},
		"pretends to succeed":    {"error", failsThen(200, "done"), Fail, "as if the call had succeeded"},
		"never gets to it":       {"hang", waitsForever, Fail, "still waiting"},
		"a few never get to it":  {"hang", firstThen(2, waitsForever, answersAtOnce), Fail, "still waiting"},
		"some fail among others": {"error", alternately(failsFast, visit.succeeds), Fail, "0 of 30"},
		"a retry always succeeds": {"error", func(v visit) {
			v.errs(ms, 2*ms, 503)
			v.call(3*ms, 4*ms, 200)
			v.answer(5*ms, 200, "done")
		}, Inconclusive, "no fallback was called for"},
		"the body was not kept": {"error", func(v visit) {
			v.errs(ms, 2*ms, 503)
			v.answer(3*ms, 200, "").Partial = true
		}, Inconclusive, "not kept"},
		"no answer at all": {"error", func(v visit) {
			v.errs(ms, 2*ms, 503)
			v.end(3*ms, history.Failed, history.Response{Error: "reset"})
		}, Fail, `failed after 3ms with "reset".`},
	} {
		t.Run(name, func(t *testing.T) {
			withAndWithoutIDs(t, func(t *testing.T, s *story) {
				s.phase("outage", 3*time.Second, test.effect).every(pace, test.target)
				s.want(t, &FallbackRenders{Answer: queued}, test.want, test.says)
			})
		})
	}
}

func TestFallbackRendersNeedsABaselineWithoutIt(t *testing.T) {
	s := newStory().phase("outage", time.Second, "error").every(pace, failsThen(200, "queued"))
	s.want(t, &FallbackRenders{Answer: Answer{Status: []Status{"200"}}}, Inconclusive, "20 requests in the baseline already")

	s = emptyStory().phase("healthy", time.Second).phase("outage", time.Second, "error").every(pace, failsThen(200, "queued"))
	s.want(t, &FallbackRenders{Answer: queued}, Inconclusive, "no request ended in the baseline")
}

func TestFallbackRendersIgnoresTrafficThatNeedsNoCall(t *testing.T) {
	static := func(v visit) {
		v.record().Traffic = "logo"
		v.answer(ms, 200, "image")
	}
	s := emptyStory().phase("healthy", time.Second).every(pace, alternately(visit.succeeds, static))
	s.phase("outage", time.Second, "error").every(pace, alternately(failsThen(200, "queued"), static))
	s.want(t, &FallbackRenders{Answer: queued}, Pass, "10 of 10")
	s.want(t, &FallbackRenders{Answer: queued, Requests: Requests{Traffic: []string{"logo"}}}, Inconclusive)
}
