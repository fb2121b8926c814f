package facts

import (
	"slices"

	"github.com/chaos/chaos/assert/history"
)

// Deliveries tells when the id of each request reached the upstream.
type Deliveries struct {
	// Carried is the traffic whose ids are passed on at all.
	Carried TrafficSet

	at        []Time
	abandoned []bool
}

// Deliveries follows the ids in the calls of the whole run. Select the dependency with EachStatement.
func (d *Dependency) Deliveries() Deliveries {
	found := Deliveries{
		Carried: make(TrafficSet, len(d.Traffic)),
		at:      slices.Repeat([]Time{Never}, len(d.byID)), abandoned: make([]bool, len(d.byID)),
	}
	// Where ids travel in writes, a read that names one only looks it up.
	written := make(TrafficSet, len(d.Traffic))
	carriers := d.filter(Always, func(c *Call) bool { return !c.TracedOnly && !c.upkeep() })
	for call := range carriers {
		for request := range d.Named(call.Wire) {
			found.Carried[request.Traffic.Index] = true
			written[request.Traffic.Index] = written.Has(request) || call.Role() != history.Read
		}
	}
	for call := range carriers {
		reads, last := call.Role() == history.Read, call.finalStep()
		for request := range d.Named(call.Wire) {
			switch {
			case last.UpstreamStatus/100 != 2, reads && written.Has(request), !reads && call.Effect == NoEffect:
			case d.abandoned(last, request):
				found.abandoned[request.Index] = true
			default:
				found.at[request.Index] = min(found.at[request.Index], last.From)
			}
		}
	}
	return found
}

// abandoned reports whether a fault held a call until the target had ceased to count on it. A delayed call from the
// target's queue, made after the request was answered, is taken to be awaited.
func (d *Dependency) abandoned(call *Wire, request *Request) bool {
	fromQueue := call.From > request.End && call.Ending == Completed && !call.HitBy.Has(Hangs)
	return len(call.Holds()) > 0 && !d.inTime(call, request) && !fromQueue
}

// At is when a request's id arrived, or Never.
func (d Deliveries) At(request *Request) Time { return d.at[request.Index] }

// Abandoned reports whether its id arrived in a call that does not count, because a fault held it for too long.
func (d Deliveries) Abandoned(request *Request) bool { return d.abandoned[request.Index] }
