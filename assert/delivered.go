package assert

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// Delivered holds when every request that was accepted in earlier phases has reached the upstream.
type Delivered struct {
	Calls  `yaml:",inline"`
	Within time.Duration `yaml:"within" chaos:"positive" doc:"They must have arrived within this time from the start of the phase; by default, by its end."`
}

func (*Delivered) name() string { return "delivered" }

func (*Delivered) traits() traits { return traits{looksBack: true} }

func (c *Delivered) judge(ev *evaluation) finding {
	d, objection := ev.dependency(c.Calls)
	if objection := cmp.Or(objection, opaque(d)); objection.decided() {
		return objection
	}
	deliveries, deadline := ev.writes(c.Calls).Deliveries(), ev.deadline(c.Within)
	var lost []*facts.Request
	var untraced []string
	accepted, waiting, last := 0, 0, ev.span.From
	for request := range ev.DueIn(facts.Span{From: ev.Baseline.From, To: ev.span.From}, ev.Select(c.Traffic...)) {
		switch {
		case !deliveries.Carried.Has(request):
			if !slices.Contains(untraced, request.Traffic.Name) {
				untraced = append(untraced, request.Traffic.Name)
			}
		case request.Outcome == facts.Pending:
			waiting++
		case !request.Accepted() || request.End > deadline:
		case deliveries.At(request) > deadline:
			accepted, lost = accepted+1, append(lost, request)
		default:
			accepted, last = accepted+1, max(last, deliveries.At(request))
		}
	}
	ev.count("accepted", accepted)
	ev.count("lost", len(lost))
	switch {
	case len(lost) > 0:
		return c.undelivered(ev, deliveries, lost, accepted)
	case len(untraced) > 0 && (accepted == 0 || slices.ContainsFunc(untraced, func(name string) bool { return slices.Contains(c.Traffic, name) })):
		return inconclusive("No call to %s ever carried the ${request.id} of %s, so its requests cannot be followed. Put the id into a part of the request that the target passes on; traceparent does not count.",
			c.Proxy, format.List(untraced))
	case accepted == 0:
		return inconclusive("No request was answered 2xx in an earlier phase, so nothing was owed to %s.", c.Proxy)
	case waiting > 0 && ev.phase.Unfinished:
		return inconclusive("%s from earlier phases are still in flight.", format.Count(waiting, "request"))
	}
	ev.measureTime("delivered_after", last-ev.span.From)
	f := pass("All %s that were answered 2xx had reached %s after %s.", format.Count(accepted, "request"), c.Proxy, ev.since(last))
	if len(untraced) > 0 {
		f.message += fmt.Sprintf(" Left out, since no call carried its id: %s.", format.List(untraced))
	}
	return f
}

func (c *Delivered) undelivered(ev *evaluation, deliveries facts.Deliveries, lost []*facts.Request, accepted int) finding {
	ev.citeRequests(lost...)
	deadline, last := ev.deadline(c.Within), history.Time(0)
	for _, request := range lost {
		last = max(last, deliveries.At(request))
	}
	missing := fmt.Sprintf("%d of %s that were answered 2xx had not reached %s after %s; the first %s",
		len(lost), format.Count(accepted, "request"), c.Proxy, ev.since(deadline), whatCameOf(lost[0]))
	switch {
	case last != facts.Never:
		return ev.late(last, deadline, "%s. The last arrived after %s, so the target's queue drains too slowly.", missing, ev.since(last))
	case deliveries.Abandoned(lost[0]):
		return ev.missed(deadline, "%s. Only a call that a fault had held got through, which a real outage would have lost.", missing)
	}
	return ev.missed(deadline, "%s. The target seems to drop what it accepts, or to send it later than that.", missing)
}
