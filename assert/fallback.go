package assert

import (
	"errors"
	"slices"

	"github.com/chaos/chaos/assert/internal/facts"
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

func (c *FallbackRenders) traits() traits {
	return traits{judgesAnswersOf: &c.Requests, longRun: inEveryPart}
}

func (c *FallbackRenders) judge(ev *evaluation) finding {
	m, err := c.matcher()
	if err != nil {
		return inconclusive("%v.", err)
	}
	dependencies, objection := c.dependencies(ev)
	if objection.decided() {
		return objection
	}
	// Until its actions are done, the dependency is still there.
	for _, action := range ev.ActionsOf(ev.phase.Name) {
		if action.Kind != "restart" && action.Kind != "start" {
			ev.window.From = max(ev.window.From, min(action.End, ev.window.To))
		}
	}
	return newFallbackTally(ev, m, c.dependents(ev, dependencies), dependencies).verdict()
}

// dependencies returns the named proxy's calls, or else those of each proxy that the phase disturbs.
func (c *FallbackRenders) dependencies(ev *evaluation) ([]*facts.Dependency, finding) {
	var faulted, failing []*facts.Dependency
	for _, proxy := range ev.Proxies {
		if c.Proxy != "" && proxy.Name != c.Proxy {
			continue
		}
		d, objection := ev.dependency(Calls{Proxy: proxy.Name, Match: c.Match})
		switch {
		case c.Proxy != "" && objection.decided():
			return nil, objection
		case objection.decided():
		case len(ev.FaultsOf(ev.phase.Name, proxy.Name)) > 0:
			faulted = append(faulted, d)
		case proxy.Inbound:
		case d.Troubled(ev.sinceBaseline(ev.span.To)), c.Proxy != "" && len(ev.ActionsOf(ev.phase.Name)) == 0:
			failing = append(failing, d)
		}
	}
	if faulted == nil {
		faulted = failing
	}
	used := func(d *facts.Dependency) bool { return len(d.Begun(facts.Until(ev.span.To))) > 0 }
	if len(faulted) > 0 && !slices.ContainsFunc(faulted, used) {
		return nil, inconclusive("The target made no call to %s, in the baseline or since, so no request needed a fallback. The answers may be cached, or the proxy bypassed.", faulted[0].Name)
	}
	return faulted, finding{}
}

// dependents returns the named traffic, or else that which needs one of the dependencies. Where the calls do not
// tell, traffic is left out that is answered just as in the baseline while other traffic is not.
func (c *FallbackRenders) dependents(ev *evaluation, dependencies []*facts.Dependency) facts.TrafficSet {
	named := ev.SelectFunc(func(t *facts.Traffic) bool { return slices.Contains(c.Traffic, t.Name) })
	// Of a journey, only some steps may need the dependency.
	if len(c.Traffic) > 0 && slices.Equal(named, ev.Select(c.Traffic...)) {
		return named
	}
	possible, changed := ev.Direct().And(ev.Select(c.Traffic...)), make(facts.TrafficSet, len(ev.Traffic))
	for request := range ev.DueIn(ev.window, possible) {
		if request.Outcome != facts.Pending && !changed.Has(request) {
			changed[request.Traffic.Index] = request.RecoveryGrade() == facts.Bad || !request.Usual()
		}
	}
	known := slices.Clone(named)
	for i := range possible {
		calls := slices.ContainsFunc(dependencies, func(d *facts.Dependency) bool { return d.KnownCallers[i] })
		mayCall := dependencies == nil || slices.ContainsFunc(dependencies, func(d *facts.Dependency) bool { return d.Callers[i] })
		possible[i] = possible[i] && mayCall
		known[i] = known[i] || possible[i] && (calls || changed[i])
	}
	if known.Empty() {
		return possible
	}
	return known
}
