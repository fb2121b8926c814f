package assert

import (
	"slices"

	"github.com/chaos/chaos/assert/history"
)

// NeedSerialRun names the phases with a check that cannot be decided without knowing which request made which call.
func NeedSerialRun(h *history.History, expect []Expectation) []string {
	var phases []string
	for _, e := range expect {
		var proxy string
		switch check := e.Check.(type) {
		case *Retries:
			proxy = check.Proxy
		case *NoDuplicateWrites:
			proxy = check.Proxy
		default:
			continue
		}
		traced := slices.ContainsFunc(h.Calls, func(c history.Call) bool { return c.Proxy == proxy && len(c.Requests) > 0 })
		repeated := slices.ContainsFunc(h.SerialRuns, func(s history.SerialRun) bool { return s.Phase == e.Phase })
		if traced || repeated {
			continue
		}
		if result, _ := newTrial(h).try(e); result.Verdict == Inconclusive {
			phases = append(phases, e.Phase)
		}
	}
	return phases
}
