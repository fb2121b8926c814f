package runner

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
)

// judgeBaseline ends the run unless the target was healthy, since faults would prove nothing and could do harm.
func (s *Session) judgeBaseline() {
	for _, source := range s.sources {
		source.CatchUp()
	}
	for !s.baselineAnswered() && s.sleep(drainInterval) {
	}
	h := s.snapshot()
	reason := assert.BrokenBaseline(h, s.expectations())
	if reason == "" {
		return
	}
	for _, proxy := range s.scenario.Proxies {
		reason += upstreamRefusals(h, proxy)
	}
	_ = s.end(history.BaselineBroken, errors.New(reason))
}

// timeoutGrace is how long after its timeout a request may be seen to end on a busy machine.
const timeoutGrace = time.Second

// baselineAnswered reports whether no request that was due in the baseline can still end by its timeout.
func (s *Session) baselineAnswered() (answered bool) {
	s.recorder.Inspect(func(h *history.History) {
		timeouts := map[string]time.Duration{}
		for _, traffic := range h.Traffic {
			timeouts[traffic.Name] = traffic.Timeout
		}
		start, end := h.Phases[0].Start, h.Phases[len(h.Phases)-1].End
		answered = !anyPending(h, func(r *history.Request) bool {
			return start <= r.Due && r.Due < end && h.End < end+timeouts[r.Traffic]+timeoutGrace
		})
	})
	return answered
}

// anyPending reports whether one of the chosen requests is still in flight.
func anyPending(h *history.History, chosen func(*history.Request) bool) bool {
	for _, request := range h.AllRequests().During(history.Span{Start: h.End}) {
		if request.Outcome == history.Pending && chosen(request) {
			return true
		}
	}
	return false
}

// baselineSpan reaches from the start of the first phase to the end of the last one without faults or actions.
func baselineSpan(h *history.History) history.Span {
	span := history.Span{Start: h.Phases[0].Start}
	for _, phase := range h.Phases {
		if phase.Baseline {
			span.End = phase.End
		}
	}
	return span
}

// hostStatuses are what servers answer to a Host that they do not serve, or that a signature or an Origin contradicts.
var hostStatuses = []int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusMisdirectedRequest}

// upstreamRefusals tells, as sentences that begin with a space, what error the proxy's upstream gave most in the baseline.
func upstreamRefusals(h *history.History, proxy scenarios.Proxy) string {
	upstream, err := url.Parse(proxy.Upstream)
	if err != nil || upstream.Host == "" {
		return ""
	}
	span := baselineSpan(h)
	counts := map[int]int{}
	var calls, status int
	var askedFor string
	for _, call := range h.AllCalls().From(0) {
		if call.Proxy != proxy.Name || call.Host == "" || call.Start < span.Start {
			continue
		}
		calls++
		answer := int(call.UpstreamStatus)
		counts[answer]++
		if answer >= http.StatusBadRequest && (status == 0 || counts[answer] > counts[status]) {
			status, askedFor = answer, call.Host
		}
	}
	if status == 0 {
		return ""
	}
	seen := fmt.Sprintf(" The upstream of %s answered %d to %d of its %d calls.", proxy.Name, status, counts[status], calls)
	switch {
	case !slices.Contains(hostStatuses, status) || askedFor == upstream.Host:
		return seen
	case proxy.PreserveHost:
		return seen + fmt.Sprintf(" It got the caller's Host header, %s. If it expects %s, remove `preserve_host` from that proxy.", askedFor, upstream.Host)
	}
	return seen + fmt.Sprintf(" The proxy changed their Host header from %s to %s. If the upstream checks that header, as for a signature or against Origin, set `preserve_host: true` on that proxy.", askedFor, upstream.Host)
}
