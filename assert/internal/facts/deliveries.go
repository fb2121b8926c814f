package facts

import (
	"iter"
	"slices"

	"github.com/chaos/chaos/assert/history"
)

// Delivery is what became of the id of one request.
type Delivery struct {
	// At is when it reached the upstream, or Never.
	At Time
	// Abandoned means that it arrived in a call that does not count, because a fault held that for too long.
	Abandoned bool
	// Doubt tells why it may have arrived although At is Never.
	Doubt DeliveryDoubt
}

// DeliveryDoubt is what keeps an id from being followed.
type DeliveryDoubt uint8

// The doubts.
const (
	NoDoubt      DeliveryDoubt = iota
	NoID                       // the answer held none
	RepeatedID                 // an earlier answer held the same
	MistakableID               // its text was in a call, where it may have been any other number
)

// Deliveries tells when the id of each request reached the upstream.
type Deliveries struct {
	// Carried is the traffic whose ids are passed on at all.
	Carried TrafficSet

	byRequest []Delivery
}

// Of returns the delivery of a request's id.
func (d Deliveries) Of(request *Request) Delivery { return d.byRequest[request.Index] }

func (d *Dependency) noDeliveries(doubt DeliveryDoubt) Deliveries {
	return Deliveries{make(TrafficSet, len(d.Traffic)), slices.Repeat([]Delivery{{At: Never, Doubt: doubt}}, len(d.byID))}
}

// Deliveries follows the requests' own ids in the calls of the whole run. Select the dependency with EachStatement.
func (d *Dependency) Deliveries() Deliveries {
	return d.deliveriesIn(func(yield func(*Call, *Request) bool) {
		for call := range d.filter(Always, func(c *Call) bool { return !c.TracedOnly }) {
			for request := range d.Named(call.Wire) {
				if !yield(call, request) {
					return
				}
			}
		}
	})
}

// deliveriesIn takes each call that holds an id, with the request of that id.
func (d *Dependency) deliveriesIn(carriers iter.Seq2[*Call, *Request]) Deliveries {
	found := d.noDeliveries(NoDoubt)
	// Where ids travel in writes, a read that names one only looks it up.
	written := make(TrafficSet, len(d.Traffic))
	for call, request := range carriers {
		if !call.upkeep() {
			found.Carried[request.Traffic.Index] = true
			written[request.Traffic.Index] = written.Has(request) || call.Role() != history.Read
		}
	}
	for call, request := range carriers {
		reads, last, delivery := call.Role() == history.Read, call.finalStep(), &found.byRequest[request.Index]
		switch {
		case call.upkeep(), last.UpstreamStatus/100 != 2, reads && written.Has(request), !reads && call.Effect == NoEffect:
		case d.abandoned(last, request):
			delivery.Abandoned = true
		default:
			delivery.At = min(delivery.At, last.From)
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
