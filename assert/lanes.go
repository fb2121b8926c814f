package assert

import (
	"fmt"
	"slices"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// howToTie is the advice for a check that cannot tell which request made a call.
const howToTie = "Have the target forward traceparent or X-Request-Id, or lower the rate until requests do not overlap."

// untied is the finding for calls whose requests are not known. If they are few beside those that are, a stall of the
// runner in that span may be what made requests overlap.
func (q *inquiry) untied(calls int, proxy string, during timeline.Span, tied int) finding {
	f := unsure("It is unclear which request made %s to %s. %s", say.Count(calls, "call"), proxy, howToTie)
	if calls > 4*tied {
		return f
	}
	return q.stalled(q.Stalled(during), f)
}

func (m *Match) filter() timeline.Filter {
	if m == nil {
		return timeline.Filter{}
	}
	return timeline.Filter{Key: fmt.Sprintf("%q", []string{m.Method, m.Host, m.Path, labelText(m.Headers)}), Matches: m.matches}
}

// lane returns the chosen calls, and an objection if they cannot be chosen.
func (q *inquiry) lane(proxy, replica string, match *Match) (*timeline.Lane, finding) {
	lane := q.Lane(proxy, replica, match.filter())
	switch {
	case !slices.ContainsFunc(q.Proxies, func(p history.Proxy) bool { return p.Name == proxy }):
		return lane, unsure("The run had no proxy called %q.", proxy)
	case match != nil && lane.Proxy.TCP:
		return lane, unsure("%s is a TCP proxy, which sees no methods, paths or headers. Leave out match.", proxy)
	case match != nil && len(match.Headers) > 0 && lane.HeadersLost:
		return lane, unsure("The headers of some calls to %s were not kept, so match cannot tell them apart. Match by path, or shorten the run.", proxy)
	}
	return lane, finding{}
}

// countable is lane for a check that counts the target's calls, which it must therefore be able to see.
func (q *inquiry) countable(c Calls, replica string) (*timeline.Lane, finding) {
	lane, objection := q.lane(c.Proxy, replica, c.Match)
	fault, hidden := lane.Hidden(q.window)
	switch {
	case objection.decided():
		return lane, objection
	case lane.Proxy.Inbound:
		return lane, unsure("%s stands in front of the target, so its calls are the traffic's and not the target's. Name the proxy of a dependency.", c.Proxy)
	case hidden:
		return lane, unsure("Under %q, calls to %s never reach the proxy and cannot be counted. Use an error, drop or hang fault.", fault.Description, c.Proxy)
	case lane.Pooled() && q.Used(c.Proxy):
		return lane, pooled(c.Proxy)
	}
	return lane, finding{}
}

func pooled(proxy string) finding {
	return unsure("The target keeps its connections to %s open, and a TCP proxy cannot see the calls inside them. Check the answers instead, with responses or fallback_renders.", proxy)
}

// exchanges is countable for a check that must read the calls.
func (q *inquiry) exchanges(c Calls) (*timeline.Lane, finding) {
	lane, objection := q.countable(c, "")
	if !objection.decided() && lane.Proxy.TCP {
		objection = unreadable(c.Proxy)
	}
	return lane, objection
}

func unreadable(proxy string) finding {
	return unsure("%s is a TCP proxy, which cannot read what is sent. This check needs an HTTP or gRPC proxy.", proxy)
}

// shared reports whether traffic that the check leaves out makes the same calls.
func shared(lane *timeline.Lane, chosen timeline.Set) bool {
	return !slices.Equal(lane.Callers, lane.Callers.And(chosen))
}

// mingled objects if calls that name no request may be those of traffic that the check leaves out.
func (q *inquiry) mingled(lane *timeline.Lane, traffic []string) finding {
	if chosen := q.Select(traffic...); shared(lane, chosen) {
		for pos := range lane.MadeFor(q.window, chosen) {
			if !lane.Links[pos].Tie.Certain() {
				return unsure("Other traffic calls %s too, and its calls cannot be told from these. %s", lane.Proxy.Name, howToTie)
			}
		}
	}
	return finding{}
}

// perReplica judges each replica of a proxy apart, since each has a breaker and a pool of its own, and keeps the
// worst. It leaves out those that the scenario killed, and those that no request used.
func (q *inquiry) perReplica(c Calls, judge func(*inquiry, *timeline.Lane) finding) finding {
	whole, objection := q.countable(c, "")
	if objection.decided() {
		return objection
	}
	var result finding
	var kept *inquiry
	judged := 0
	for _, replica := range q.replicas(whole) {
		lane, own := q.Lane(c.Proxy, replica, c.Match.filter()), *q
		if lane.Attempts(timeline.Span{From: q.Baseline.From, To: q.span.To}, q.Select(c.Traffic...)) == 0 {
			continue
		}
		own.measured = map[string]float64{}
		judged++
		if f := judge(&own, lane); f.verdict.severity() > result.verdict.severity() {
			result, kept = finding{f.verdict, "Replica " + replica + ": " + f.message}, &own
		}
	}
	if kept == nil {
		return judge(q, whole)
	}
	*q = *kept
	if q.count("replicas", judged); result.verdict == Pass {
		result.message = fmt.Sprintf("It holds on each of %s. %s", say.Count(judged, "replica"), result.message)
	}
	return result
}

func (q *inquiry) replicas(lane *timeline.Lane) []string {
	if len(lane.Proxy.Replicas) < 2 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(lane.Proxy.Replicas), func(replica string) bool {
		return slices.ContainsFunc(q.Gaps, func(gap history.Gap) bool {
			return gap.Expected && gap.Proxy == lane.Proxy.Name && gap.Replica == replica && gap.Start < q.span.To
		})
	})
}
