package assert

import (
	"fmt"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// Delivered holds when every request that was accepted in earlier phases has reached the upstream.
type Delivered struct {
	Calls  `yaml:",inline"`
	Within time.Duration `yaml:"within" chaos:"positive" doc:"They must have arrived within this time from the start of the phase; by default, by its end."`
}

func (*Delivered) name() string { return "delivered" }

func (c *Delivered) judge(q *inquiry) finding {
	lane, objection := q.lane(c.Proxy, "", c.Match)
	if objection.decided() {
		return objection
	} else if lane.Proxy.TCP {
		return unreadable(c.Proxy)
	}
	d, deadline := findDeliveries(lane), q.deadline(c.Within)
	var lost []int32
	var untraced []string
	accepted, waiting, last := 0, 0, q.span.From
	for request := range q.DueIn(timeline.Span{From: q.Baseline.From, To: q.span.From}, q.Select(c.Traffic...)) {
		switch kind := q.Kind(request); {
		case !d.carried[kind]:
			if name := q.TrafficOf(kind).Name; !slices.Contains(untraced, name) {
				untraced = append(untraced, name)
			}
		case q.Requests[request].Outcome == history.Pending:
			waiting++
		case q.Answered(request) && q.Response(request).Status/100 == 2 && q.Ended(request) <= deadline:
			if accepted++; d.at[request] > deadline {
				lost = append(lost, request)
			} else {
				last = max(last, d.at[request])
			}
		}
	}
	q.count("accepted", accepted)
	q.count("lost", len(lost))
	switch {
	case len(lost) > 0:
		return c.blame(q, d, lost, accepted)
	case len(untraced) > 0 && (accepted == 0 || len(c.Traffic) > 0):
		return unsure("No call to %s ever carried the ${request.id} of %s, so its requests cannot be followed. Put the id into a part of the request that the target passes on; traceparent does not count.",
			c.Proxy, say.List(untraced))
	case accepted == 0:
		return unsure("No request was answered 2xx in an earlier phase, so nothing was owed to %s.", c.Proxy)
	case waiting > 0 && q.phase.Unfinished:
		return unsure("%s from earlier phases are still in flight.", say.Count(waiting, "request"))
	}
	q.measureTime("delivered_after", last-q.span.From)
	f := pass("All %s that were answered 2xx had reached %s after %s.", say.Count(accepted, "request"), c.Proxy, q.since(last))
	if len(untraced) > 0 {
		f.message += fmt.Sprintf(" Left out, since no call carried its id: %s.", say.List(untraced))
	}
	return f
}

func (c *Delivered) blame(q *inquiry, d deliveries, lost []int32, accepted int) finding {
	q.citeRequests(lost...)
	deadline, last := q.deadline(c.Within), history.Time(0)
	for _, request := range lost {
		last = max(last, d.at[request])
	}
	missing := fmt.Sprintf("%d of %s that were answered 2xx had not reached %s after %s; the first %s",
		len(lost), say.Count(accepted, "request"), c.Proxy, q.since(deadline), q.got(lost[0]))
	switch {
	case last != timeline.Never:
		return q.late(last, deadline, "%s. The last arrived after %s, so the target's queue drains too slowly.", missing, q.since(last))
	case d.held[lost[0]]:
		return q.missed(deadline, "%s. Only a call that a fault had held got through, which a real outage would have lost.", missing)
	}
	return q.missed(deadline, "%s. The target seems to drop what it accepts, or to send it later than that.", missing)
}

// deliveries tells when the id of each request reached the upstream.
type deliveries struct {
	at []history.Time
	// held marks the requests whose id arrived in a call that does not count because a fault held it.
	held []bool
	// carried marks the traffic whose ids are passed on at all.
	carried timeline.Set
}

func findDeliveries(lane *timeline.Lane) deliveries {
	n, kinds := len(lane.Requests), len(lane.Select())
	d := deliveries{at: slices.Repeat([]history.Time{timeline.Never}, n), held: make([]bool, n), carried: make(timeline.Set, kinds)}
	// Where ids travel in writes, a read that names one only looks it up.
	written := make(timeline.Set, kinds)
	for _, call := range lane.Begun(timeline.Always) {
		for request := range lane.Names(call) {
			if kind := lane.Kind(request); !call.TracedOnly {
				d.carried[kind], written[kind] = true, written[kind] || !timeline.Safe(call.Method)
			}
		}
	}
	for _, call := range lane.Begun(timeline.Always) {
		for request := range lane.Names(call) {
			switch {
			case call.TracedOnly || call.UpstreamStatus/100 != 2 || written[lane.Kind(request)] && timeline.Safe(call.Method):
			case abandoned(lane, call, request):
				d.held[request] = true
			default:
				d.at[request] = min(d.at[request], call.Start)
			}
		}
	}
	return d
}

// abandoned reports whether a fault held a call until the target had ceased to count on it. A delayed call from the
// target's queue, made after the request was answered, is taken to be awaited.
func abandoned(lane *timeline.Lane, call *history.Call, request int32) bool {
	fromQueue := call.Start > lane.Ended(request) && call.Outcome == history.CallAnswered && !lane.HitBy(call, "hang")
	return len(timeline.Holds(call)) > 0 && !lane.InTime(call, request) && !fromQueue
}
