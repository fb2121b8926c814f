package scenarios

import (
	"reflect"
	"slices"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/scenarios/internal/bind"
	"github.com/chaos/chaos/scenarios/internal/tree"
)

func (c crossCheck) checkPhases() {
	lines, stopped := map[string]int{}, map[string]bool{}
	proxies := map[string]*Proxy{}
	for p := range flawlessWithNodes(c.Proxies, c.root.Get("proxies").Entries()) {
		// What a remote proxy speaks is known only once it is reached.
		if p.Remote == nil {
			proxies[p.Name] = p
		}
	}
	for phase, n := range withNodes(c.Phases, c.root.Get("phases").Items()) {
		if line, taken := lines[phase.Name]; taken {
			c.Add(n.Near("name").Pos, "there is already a phase named %q, on line %d; reports tell phases apart by name", phase.Name, line)
		}
		lines[phase.Name] = n.Near("name").Line
		c.checkRate(phase, n)
		c.checkOnlyStep(phase, n.Get("only_step"))
		for fault, n := range flawlessWithNodes(phase.Faults, n.Get("faults").Items()) {
			if p := proxies[fault.Proxy]; p != nil {
				bind.Report(c.Problems, n, p.Check(fault.Fault))
			}
		}
		for action, n := range flawlessWithNodes(phase.Actions, n.Get("actions").Items()) {
			c.checkAction(action, n, stopped)
		}
		for e, n := range flawlessWithNodes(phase.Expect, n.Get("expect").Items()) {
			settings := n.Near(assert.Name(e.Check))
			c.checkTimes(e.Check, settings, phase.For)
			c.checkSources(e.Check, settings, proxies)
		}
	}
}

func (c crossCheck) checkRate(phase *Phase, n *tree.Node) {
	traffic := c.root.Get("traffic")
	paced := slices.ContainsFunc(c.Traffic, func(t Traffic) bool { return t.Rate > 0 && t.Browser == nil })
	if phase.Rate > 0 && !paced && (traffic == nil || !traffic.Flawed) {
		c.Add(n.Near("rate").KeyPos, "rate would change nothing: it paces request, steps and grpc traffic, and commands with a rate, and the file has none")
	}
}

// checkAction follows which services are stopped, so as to refuse an action that could not be done.
func (c crossCheck) checkAction(a *Action, n *tree.Node, stopped map[string]bool) {
	switch needsRunning := a.Kill + a.Stop + a.Pause; {
	case a.Start != "" && !stopped[a.Start]:
		c.Add(n.Pos, "start: %s is running already, since every service is started before the first phase; kill or stop it first, or use restart", a.Start)
	case stopped[needsRunning]:
		c.Add(n.Pos, "%s is not running, since an earlier action stopped it; start it first", needsRunning)
	case a.Kill+a.Stop != "":
		stopped[a.Kill+a.Stop] = true
	default:
		delete(stopped, a.Start+a.Restart)
	}
}

// setting returns a check's field, if it has one of that name and type.
func setting[T any](check assert.Check, name string) (value T) {
	if field := reflect.ValueOf(check).Elem().FieldByName(name); field.IsValid() {
		value, _ = reflect.TypeAssert[T](field)
	}
	return value
}

func (c crossCheck) checkTimes(check assert.Check, n *tree.Node, length time.Duration) {
	if length <= 0 {
		return
	}
	after, within := setting[time.Duration](check, "After"), setting[time.Duration](check, "Within")
	if after >= length {
		c.Add(n.Near("after").Pos, "after: %v skips the whole phase, which lasts %v; shorten it, or lengthen for", after, length)
		return
	}
	switch check.(type) {
	case *assert.TimeoutFires, *assert.Cancels:
		return // these count from each call, which may outlast its phase
	}
	if within > length {
		c.Add(n.Near("within").Pos, "within: %v is longer than the phase, which lasts %v; shorten it, or lengthen for", within, length)
	} else if within > 0 && after >= within {
		c.Add(n.Near("after").Pos, "after: %v leaves no time before within: %v; both count from the start of the phase", after, within)
	}
}

func (c crossCheck) checkSources(check assert.Check, n *tree.Node, proxies map[string]*Proxy) {
	if metric, ok := check.(*assert.Metric); ok && metric.PromQL != "" && metric.URL == "" {
		c.needPrometheus(n)
	}
	for _, field := range []string{"Proxy", "From", "To"} {
		p := proxies[setting[string](check, field)]
		if p == nil || p.Protocol() != faultproxy.TCP {
			continue
		}
		if match := n.Get("match"); match != nil {
			c.Add(match.KeyPos, "match needs to see calls, and proxy %s is raw TCP; remove it, or give the upstream the scheme of its protocol, such as http:// or postgres://", p.Name)
		}
		switch check.(type) {
		case *assert.DeadlinePropagates:
			c.Add(n.KeyPos, "%s reads HTTP calls, and proxy %s is raw TCP; use an http:// upstream", assert.Name(check), p.Name)
		case *assert.NoDuplicateWrites:
			c.Add(n.KeyPos, "%s needs to see calls, and proxy %s is raw TCP; give the upstream the scheme of its protocol, such as http:// or postgres://", assert.Name(check), p.Name)
		}
	}
}
