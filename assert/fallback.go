package assert

import (
	"errors"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// FallbackRenders holds when every request without a successful call gets the given answer, and the baseline did not.
type FallbackRenders struct {
	Answer   `yaml:",inline"`
	Proxy    string `yaml:"proxy" chaos:"ref=proxy" doc:"The dependency that the fallback stands in for; by default, those that the phase disturbs."`
	Match    *Match `yaml:"match" doc:"Look only at the calls that match."`
	Requests `yaml:",inline"`
}

func (*FallbackRenders) name() string { return "fallback_renders" }

// Validate refuses a check that does not describe the fallback.
func (c *FallbackRenders) Validate() error {
	if c.empty() {
		return errors.New("describe the fallback with status, contains, not_contains, json, header, selector or absent")
	}
	return c.validate()
}

func (c *FallbackRenders) judge(q *inquiry) finding {
	m, err := c.matcher()
	if err != nil {
		return unsure("%v.", err)
	}
	lanes, objection := c.dependencies(q)
	if objection.decided() {
		return objection
	}
	// Until its actions are done, the dependency is still there.
	for _, action := range q.ActionsOf(q.phase.Name) {
		if action.Kind != "restart" && action.Kind != "start" {
			q.window.From = max(q.window.From, min(action.End, q.window.To))
		}
	}
	t := &fallbackTally{q: q, m: m, chosen: c.dependents(q, lanes)}
	t.count(lanes)
	return t.verdict()
}

// dependencies returns the named proxy's calls, or else those of each proxy that the phase disturbs.
func (c *FallbackRenders) dependencies(q *inquiry) ([]*timeline.Lane, finding) {
	var faulted, failing []*timeline.Lane
	for _, proxy := range q.Proxies {
		if c.Proxy != "" && proxy.Name != c.Proxy {
			continue
		}
		lane, objection := q.lane(proxy.Name, "", c.Match)
		switch {
		case c.Proxy != "" && objection.decided():
			return nil, objection
		case objection.decided():
		case len(q.FaultsOf(q.phase.Name, proxy.Name)) > 0:
			faulted = append(faulted, lane)
		case proxy.Inbound:
		case lane.Provoked(timeline.Span{From: min(q.Baseline.To, q.span.From), To: q.span.To}):
			failing = append(failing, lane)
		case c.Proxy != "" && len(q.ActionsOf(q.phase.Name)) == 0:
			failing = append(failing, lane)
		}
	}
	if faulted == nil {
		faulted = failing
	}
	if len(faulted) > 0 && !slices.ContainsFunc(faulted, func(l *timeline.Lane) bool { return l.Count(timeline.Span{From: -timeline.Never, To: q.span.To}) > 0 }) {
		return nil, unsure("The target made no call to %s, in the baseline or since, so no request needed a fallback. The answers may be cached, or the proxy bypassed.", faulted[0].Proxy.Name)
	}
	return faulted, finding{}
}

// dependents returns the named traffic, or else that which needs one of the dependencies. Where the calls do not
// tell, traffic is left out that is answered just as in the baseline while other traffic is not.
func (c *FallbackRenders) dependents(q *inquiry, lanes []*timeline.Lane) timeline.Set {
	if len(c.Traffic) > 0 {
		return q.Select(c.Traffic...)
	}
	possible, known, changed := q.Direct(), make(timeline.Set, len(q.Direct())), make(timeline.Set, len(q.Direct()))
	for request := range q.DueIn(q.window, possible) {
		if kind := q.Kind(request); !changed[kind] && q.Requests[request].Outcome != history.Pending {
			changed[kind] = !q.Usual(request) || !q.Fast(request) && q.OwnTime(request) > time.Second
		}
	}
	for kind := range possible {
		known[kind] = slices.ContainsFunc(lanes, func(l *timeline.Lane) bool { return l.Known[kind] })
		possible[kind] = possible[kind] && (lanes == nil || slices.ContainsFunc(lanes, func(l *timeline.Lane) bool { return l.Callers[kind] }))
		known[kind] = possible[kind] && (known[kind] || changed[kind])
	}
	if known.Empty() {
		return possible
	}
	return known
}
