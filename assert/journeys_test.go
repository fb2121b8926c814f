package assert

import (
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

func TestChecksPickAJourneyOrAStep(t *testing.T) {
	journey := func(checkout func(visit)) func(visit) {
		return func(v visit) {
			v.record().Traffic = []string{"buy.login", "buy.checkout"}[v.n%2]
			alternately(func(v visit) { v.answer(ms, 200, "welcome") }, checkout)(v)
		}
	}
	s := emptyStory()
	s.Traffic = []history.Traffic{{Name: "buy.login", Journey: "buy"}, {Name: "buy.checkout", Journey: "buy"}}
	s.phase("healthy", 2*time.Second).every(pace, journey(visit.succeeds))
	s.phase("outage", 2*time.Second, "error").every(pace, journey(firstThen(10, retriesAfter(ms), failsThen(502, "failed"))))
	of := func(name string) Requests { return Requests{Traffic: []string{name}} }
	failed := Answer{Status: []Status{"502"}}

	s.want(t, &Responses{Requests: of("buy.login")}, Pass, "20 of 20")
	s.want(t, &Responses{Requests: of("buy.checkout")}, Fail, "0 of 20")
	s.want(t, &Responses{Requests: of("buy")}, Fail, "20 of 40")
	s.want(t, &Recovers{Requests: of("buy")}, Fail, "buy.checkout: ")
	s.want(t, &Retries{Calls: Calls{Proxy: "db", Requests: of("buy.login")}, MaxAttempts: 1}, Inconclusive, "nothing to retry")
	for _, name := range []string{"buy", "buy.checkout"} {
		s.want(t, &FallbackRenders{Answer: failed, Requests: of(name)}, Pass, "20 of 20")
		s.want(t, &Retries{Calls: Calls{Proxy: "db", Requests: of(name)}, MaxAttempts: 1}, Fail, "2 attempts")
	}
}
