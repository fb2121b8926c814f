package audit

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios/audit/internal/flow"
)

// trySlowBody stalls the body and, if the target gives up on that, sends it a byte at a time. A timeout for each read
// never fires then.
func trySlowBody(s *subject) {
	tryStall(audit.StalledBody)(s)
	s.refresh()
	stalled, _ := s.Reaction(audit.StalledBody)
	if stalled.Stall == nil || !stalled.Stall.Seen || stalled.Stall.Detached {
		return
	}
	// A third leaves room for a timer that is not set again on every read, as nginx's is not within 300 ms.
	delay := (stalled.Stall.After.D() / 3).Round(time.Millisecond)
	faults := s.faultsOn(s.members(), fmt.Sprintf("slice: {size: 1B, delay: %v}", delay), s.selectors(audit.TrickledBody), s.longerAnswer())
	s.step(history.Step{Purpose: history.StepReaction, Fault: string(audit.TrickledBody), Injected: faults}, audit.TrickledBody.Title(), s.overdue())
	s.provoke(1, s.overdue())
	s.recover()
}

// longerAnswer is the stub's own, with spaces after a body that is too short to trickle for long. It is "" for any other.
func (s *subject) longerAnswer() string {
	const longEnough = 32
	stubs := s.proxy(s.dependency.Name).Stub
	if len(stubs) != 1 {
		return ""
	}
	body := stubs[0].Body + string(stubs[0].JSON)
	// The fault's text is stored, and an answer may hold a secret.
	var headers []string
	for _, name := range slices.Sorted(maps.Keys(stubs[0].Headers)) {
		headers = append(headers, flow.Entry(flow.Quote(name), flow.Quote(stubs[0].Headers[name])))
	}
	all := body + fmt.Sprint(stubs[0].Headers)
	if len(body) >= longEnough || slices.ContainsFunc(s.session.Scenario().Secrets(), func(secret string) bool { return strings.Contains(all, secret) }) {
		return ""
	}
	status := flow.Entry("status", cmp.Or(stubs[0].Status, http.StatusOK))
	return flow.Entry("error", flow.Mapping(status, flow.Entry("headers", flow.Mapping(headers...)), flow.Entry("body", flow.Quote(fmt.Sprintf("%-*s", longEnough, body)))))
}

func leavesErrorBodies(s *subject) bool {
	return s.Healthy.Pooled && s.countable() && s.awaited() && s.can(audit.ErrorBody)
}

// tryErrorBody looks for a client that neither reads nor closes the body of an error. Its connection is then not used
// again, and a body that comes slowly shows that it was left open.
func tryErrorBody(s *subject) {
	const callers = 2
	s.try(audit.ErrorBody, callers)
	s.refresh()
	if r, tried := s.Reaction(audit.ErrorBody); !tried || r.KeptConnection {
		return
	}
	s.inject(history.StepReaction, audit.SlowError, enough)
	s.provoke(1, enough/2)
	s.await(enough/2, func(o audit.Observation) bool { return o.Failed >= o.Struck || s.inFlight.Load() > 0 })
	s.recover()
}
