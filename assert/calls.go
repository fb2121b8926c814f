package assert

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// The functions in this file choose a check's calls, and object where those cannot show what the check asks.

// selection also takes the calls through others, which are the proxies of the dependency's other instances.
func (c Calls) selection(others ...string) facts.Selection {
	return facts.Selection{Proxy: c.Proxy, Others: others, Filter: c.Match.filter()}
}

func (c Calls) validateReplicas(replicas []string) error {
	if all := append([]string{c.Proxy}, replicas...); len(slices.Compact(slices.Sorted(slices.Values(all)))) < len(all) {
		return errors.New("replicas names a proxy twice, or the check's own")
	}
	return nil
}

// dependency returns the chosen calls. A whole try at a transaction is one of them.
func (ev *evaluation) dependency(c Calls) (*facts.Dependency, finding) {
	d := ev.Dependency(c.selection())
	switch {
	case ev.ProxyNamed(c.Proxy).Name == "":
		return d, inconclusive("The run had no proxy called %q.", c.Proxy)
	case c.Match == nil:
	case d.Opaque:
		return d, inconclusive("%s is a TCP proxy, which sees no methods, paths or headers. Leave out match.", c.Proxy)
	case len(c.Match.Headers) > 0 && d.HeadersLost:
		return d, inconclusive("The headers of some calls to %s were not kept, so match cannot tell them apart. Match by path, or shorten the run.", c.Proxy)
	case len(d.Calls) == 0 && c.Match.readsStatements() && len(ev.CallsThrough(c.Proxy)) > 0:
		return d, inconclusive("No call to %s matches %s. A check sees only the shape of a statement or key, with ? for each value, so write * in place of values.",
			c.Proxy, format.Quote(c.Match.String()))
	}
	return d, finding{}
}

// statements returns the chosen calls, with each statement of a transaction apart.
func (ev *evaluation) statements(c Calls) *facts.Dependency {
	selection := c.selection()
	selection.EachStatement = true
	return ev.Dependency(selection)
}

// writes is statements for a check on what is written. A match on a commit stands for the writes that it commits.
func (ev *evaluation) writes(c Calls) *facts.Dependency {
	selection := c.selection()
	selection.EachStatement, selection.WithCommitted = true, true
	return ev.Dependency(selection)
}

// countable is dependency for a check that counts the target's calls, which it must therefore be able to see.
func (ev *evaluation) countable(c Calls, others ...string) (*facts.Dependency, finding) {
	for _, proxy := range append([]string{c.Proxy}, others...) {
		if d, objection := ev.countableAlone(Calls{Proxy: proxy, Match: c.Match, Requests: c.Requests}); objection.decided() {
			return d, objection
		}
	}
	return ev.Dependency(c.selection(others...)), finding{}
}

func (ev *evaluation) countableAlone(c Calls) (*facts.Dependency, finding) {
	d, objection := ev.dependency(c)
	switch hiding := d.HiddenBy(ev.window); {
	case objection.decided():
		return d, objection
	case d.Inbound:
		return d, inconclusive("%s stands in front of the target, so its calls are the traffic's and not the target's. Name the proxy of a dependency.", c.Proxy)
	case hiding != nil:
		return d, inconclusive("Under %q, calls to %s never reach the proxy and cannot be counted. Use an error, drop or hang fault; or give the service intercept: true and the check no match.", hiding.Description, c.Proxy)
	case d.Pooled() && ev.Used(c.Proxy):
		return d, pooled(c.Proxy)
	}
	return d, finding{}
}

// readable is countable for a check that must know what the calls ask for.
func (ev *evaluation) readable(c Calls) (*facts.Dependency, finding) {
	d, objection := ev.countable(c)
	return d, cmp.Or(objection, opaque(d))
}

func pooled(proxy string) finding {
	return inconclusive("The target keeps its connections to %s open, and a TCP proxy cannot see the calls inside them. "+
		"Give the upstream its own scheme, such as http:// or postgres://, or check the answers with responses or fallback_renders.", proxy)
}

func opaque(d *facts.Dependency) finding {
	if !d.Opaque {
		return finding{}
	}
	return inconclusive("%s is a TCP proxy, which cannot read what is sent. Give the upstream its own scheme, such as http:// or postgres://.", d.Name)
}

// otherTraffic objects if calls that name no request may be those of traffic that the check leaves out.
func (ev *evaluation) otherTraffic(d *facts.Dependency, chosen facts.TrafficSet) finding {
	if d.SharedBeyond(chosen) {
		for call := range d.MadeFor(ev.window, chosen) {
			if !call.Attribution.Certain() {
				return inconclusive("Other traffic calls %s too, and its calls cannot be told from these. %s", d.Name, forwardIDs)
			}
		}
	}
	return finding{}
}

// callName quotes what a call asked for, without its query.
func callName(call *facts.Call) string {
	switch {
	case call == nil || call.Asked() == "":
		return "a connection"
	case call.HasHeaders():
		asked, _, _ := strings.Cut(call.Asked(), "?")
		return format.Quote(asked)
	}
	return format.Quote(call.Asked())
}
