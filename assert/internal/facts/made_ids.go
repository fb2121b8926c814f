package facts

import (
	"maps"
	"slices"

	"github.com/chaos/chaos/assert/history"
)

// unmistakable is the context of an id that is long enough to need none.
const unmistakable = 0

// madeID is an id that the target made for a request, with the chosen calls that hold it in each context.
type madeID struct {
	request           *Request
	calls             map[int][]*Call
	repeated, partial bool
}

// DeliveriesOf follows the ids that the target made. Select the dependency with EachStatement.
//
// A short id, such as 7, counts only where it stands as the baseline's ids did. If those stood in several places, one
// may be a counter that happens to keep step, so it must be in all of them.
func (d *Dependency) DeliveriesOf(watch history.IDWatch) Deliveries {
	ids := d.madeIDs(watch)
	usual, byContext := d.usualContexts(ids), map[int]Deliveries{}
	found := d.noDeliveries(NoID)
	for _, id := range ids {
		contexts, delivery := usual[id.request.Traffic.Index], Delivery{}
		if id.calls[unmistakable] != nil || contexts == nil {
			contexts = []int{unmistakable}
		}
		for _, context := range contexts {
			if byContext[context].Carried == nil {
				byContext[context] = d.deliveriesInContext(ids, context)
			}
			one := byContext[context].Of(id.request)
			delivery.At, delivery.Abandoned = max(delivery.At, one.At), delivery.Abandoned || one.Abandoned
			found.Carried[id.request.Traffic.Index] = found.Carried.Has(id.request) || byContext[context].Carried.Has(id.request)
		}
		elsewhere := len(id.calls) > 1 || len(id.calls) == 1 && (len(contexts) > 1 || id.calls[contexts[0]] == nil)
		switch {
		case id.repeated:
			delivery.Doubt = RepeatedID
		case delivery.At == Never && (elsewhere || id.partial):
			delivery.Doubt = MistakableID
		}
		found.byRequest[id.request.Index] = delivery
	}
	return found
}

func (d *Dependency) madeIDs(watch history.IDWatch) (ids []madeID) {
	chosen := make(map[int]*Call, len(d.Calls))
	for _, call := range d.Calls {
		chosen[int(call.Index)] = call
	}
	for _, record := range watch.IDs {
		id := madeID{request: d.requestWithID(record.Request), calls: map[int][]*Call{}, repeated: record.Repeated, partial: record.Partial}
		for _, sighting := range record.Sightings {
			if call := chosen[sighting.Call]; call != nil {
				id.calls[sighting.Context] = append(id.calls[sighting.Context], call)
			}
		}
		if id.request != nil {
			ids = append(ids, id)
		}
	}
	return ids
}

// usualContexts gives, for each traffic, those in which most of the baseline's ids were seen.
func (d *Dependency) usualContexts(ids []madeID) [][]int {
	usual := make([][]int, len(d.Traffic))
	for i, traffic := range d.Traffic {
		seen, all := map[int]int{}, 0
		for _, id := range ids {
			if id.request.Traffic != traffic || id.repeated || !d.Baseline.Has(id.request.Due) {
				continue
			}
			all++
			for context := range id.calls {
				seen[context]++
			}
		}
		maps.DeleteFunc(seen, func(context, n int) bool { return context != unmistakable && n < MinCallers || 2*n <= all })
		usual[i] = slices.Sorted(maps.Keys(seen))
	}
	return usual
}

func (d *Dependency) deliveriesInContext(ids []madeID, context int) Deliveries {
	return d.deliveriesIn(func(yield func(*Call, *Request) bool) {
		for _, id := range ids {
			for _, call := range id.calls[context] {
				if !yield(call, id.request) {
					return
				}
			}
		}
	})
}
