package assert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// Delivered holds when every request that was accepted in earlier phases has reached the upstream.
type Delivered struct {
	Calls  `yaml:",inline"`
	Within time.Duration `yaml:"within" chaos:"positive" doc:"They must have arrived within this time from the start of the phase; by default, by its end."`
	ID     string        `yaml:"id" doc:"Where the target's JSON answer holds an id of its own making, as in $.order_id; by default, the request's own id is followed."`
}

func (*Delivered) name() string { return "delivered" }

// Validate refuses an id that is no path.
func (c *Delivered) Validate() error {
	if c.ID != "" && !strings.HasPrefix(c.ID, "$") {
		return fmt.Errorf("id is a path into the answer's JSON, so it starts with $, as in $.%s", c.ID)
	}
	return nil
}

func (*Delivered) traits() traits { return traits{looksBack: true} }

// deliveryTally sorts the requests that were answered 2xx before the phase.
type deliveryTally struct {
	*Delivered
	facts.Deliveries
	ev *evaluation

	accepted, waiting int
	lost, doubtful    []*facts.Request
	// untraced names the traffic whose ids no call carried.
	untraced []string
	// last is when the last one arrived.
	last history.Time
}

func (c *Delivered) judge(ev *evaluation) finding {
	d, objection := ev.dependency(c.Calls)
	if objection := cmp.Or(objection, opaque(d)); objection.decided() {
		return objection
	}
	if c.ID == "" {
		return c.tally(ev, ev.writes(c.Calls).Deliveries()).verdict()
	}
	i := slices.IndexFunc(ev.IDWatches, func(w history.IDWatch) bool { return w.Proxy == c.Proxy && w.Path == c.ID })
	switch {
	case i < 0:
		return inconclusive("The run did not look for %s in the calls to %s. That takes a proxy that is not remote, and this check in the scenario as it runs.", c.ID, c.Proxy)
	case len(ev.IDWatches[i].IDs) == 0:
		return inconclusive("No answer with a status of 2xx had a value at %s, so there was no id to follow.", c.ID)
	}
	f := c.tally(ev, ev.writes(c.Calls).DeliveriesOf(ev.IDWatches[i])).verdict()
	if f.verdict == Fail && ev.IDWatches[i].Partial {
		return inconclusive("%s. But some calls were too long to be searched whole.", f.observation())
	}
	return f
}

func (c *Delivered) tally(ev *evaluation, deliveries facts.Deliveries) *deliveryTally {
	t, deadline := &deliveryTally{Delivered: c, Deliveries: deliveries, ev: ev, last: ev.span.From}, ev.deadline(c.Within)
	for request := range ev.DueIn(facts.Span{From: ev.Baseline.From, To: ev.span.From}, ev.Select(c.Traffic...)) {
		switch delivery := deliveries.Of(request); {
		case !deliveries.Carried.Has(request):
			if !slices.Contains(t.untraced, request.Traffic.Name) {
				t.untraced = append(t.untraced, request.Traffic.Name)
			}
		case request.Outcome == facts.Pending:
			t.waiting++
		case !request.Accepted() || request.End > deadline:
		case delivery.Doubt != facts.NoDoubt:
			t.accepted, t.doubtful = t.accepted+1, append(t.doubtful, request)
		case delivery.At > deadline:
			t.accepted, t.lost = t.accepted+1, append(t.lost, request)
		default:
			t.accepted, t.last = t.accepted+1, max(t.last, delivery.At)
		}
	}
	return t
}

func (t *deliveryTally) verdict() finding {
	ev := t.ev
	ev.count("accepted", t.accepted)
	ev.count("lost", len(t.lost))
	switch {
	case len(t.lost) > 0:
		return t.undelivered()
	case len(t.doubtful) > 0:
		return t.inDoubt()
	case len(t.untraced) > 0 && (t.accepted == 0 || slices.ContainsFunc(t.untraced, func(name string) bool { return slices.Contains(t.Traffic, name) })):
		return t.neverCarried()
	case t.accepted == 0:
		return inconclusive("No request was answered 2xx in an earlier phase, so nothing was owed to %s.", t.Proxy)
	case t.waiting > 0 && ev.phase.Unfinished:
		return inconclusive("%s from earlier phases are still in flight.", format.Count(t.waiting, "request"))
	}
	ev.measureTime("delivered_after", t.last-ev.span.From)
	f := pass("All %s that were answered 2xx had reached %s after %s.", format.Count(t.accepted, "request"), t.Proxy, ev.since(t.last))
	if len(t.untraced) > 0 {
		f.message += fmt.Sprintf(" Left out, since no call carried its id: %s.", format.List(t.untraced))
	}
	return f
}

func (t *deliveryTally) neverCarried() finding {
	if t.ID != "" {
		return inconclusive("The calls to %s were not seen to carry the %s of %s, so its requests cannot be followed. The id must be sent as plain text, and a short one always after the same word.",
			t.Proxy, t.ID, format.List(t.untraced))
	}
	return inconclusive("No call to %s ever carried the ${request.id} of %s, so its requests cannot be followed. Put the id into a part of the request that the target passes on; traceparent does not count. Or follow an id that the target makes, as with id: $.order_id.",
		t.Proxy, format.List(t.untraced))
}

func (t *deliveryTally) inDoubt() finding {
	t.ev.citeRequests(t.doubtful...)
	first := t.doubtful[0]
	seen := fmt.Sprintf("%d of %s that were answered 2xx could not be followed to %s; the first %s", len(t.doubtful), format.Count(t.accepted, "request"), t.Proxy, whatCameOf(first))
	switch t.Of(first).Doubt {
	case facts.NoID:
		return inconclusive("%s, which has no value at %s.", seen, t.ID)
	case facts.RepeatedID:
		return inconclusive("%s. An earlier answer had the same value at %s. Name an id that is new for each request, or the traffic that makes it.", seen, t.ID)
	}
	return inconclusive("%s. Its id was in a call, but not as in the baseline, and is short enough to be some other number. Follow a longer id.", seen)
}

func (t *deliveryTally) undelivered() finding {
	ev := t.ev
	ev.citeRequests(t.lost...)
	deadline, last := ev.deadline(t.Within), history.Time(0)
	for _, request := range t.lost {
		last = max(last, t.Of(request).At)
	}
	missing := fmt.Sprintf("%d of %s that were answered 2xx had not reached %s after %s; the first %s",
		len(t.lost), format.Count(t.accepted, "request"), t.Proxy, ev.since(deadline), whatCameOf(t.lost[0]))
	switch {
	case last != facts.Never:
		return ev.late(last, deadline, "%s. The last arrived after %s, so the target's queue drains too slowly.", missing, ev.since(last))
	case t.Of(t.lost[0]).Abandoned:
		return ev.missed(deadline, "%s. Only a call that a fault had held got through, which a real outage would have lost.", missing)
	}
	return ev.missed(deadline, "%s. The target seems to drop what it accepts, or to send it later than that.", missing)
}
