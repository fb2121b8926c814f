package assert

import (
	"testing"

	"github.com/chaos/chaos/assert/history"
)

func TestTheTargetIsNotBlamedForAnOverloadedRunner(t *testing.T) {
	const inBaseline, inOutage = 3, 30
	unsent := func(request int, kind history.TrafficKind) *story {
		s := oneError()
		s.Requests[request].Outcome, s.Traffic[0].Kind = history.NotSent, kind
		return s
	}
	check := &Responses{}
	unsent(inOutage, history.HTTPTraffic).want(t, check, Inconclusive, "could not keep up")
	unsent(inBaseline, history.HTTPTraffic).want(t, check, Fail)
	unsent(inOutage, history.BrowserTraffic).want(t, check, Fail)
}
