package facts

import (
	"cmp"
	"slices"

	"github.com/chaos/chaos/assert/history"
)

// Repeat is a write, and a later one that does the same again.
type Repeat struct{ First, Again *Call }

// Writes describes the writes of a window.
type Writes struct {
	// Duplicates have one of their two calls in the window, or both. Where the wire tells what a write changed, both
	// took effect; elsewhere it is enough that the target sent both. Doubtful are those that only may have.
	Duplicates, Doubtful []Repeat
	// Surplus is how many more writes there were than the Requests in flight would make when all is well.
	Surplus, Requests int

	// First is the first write of the window.
	First *Call
	// Count is the number of all writes. Of these, Troubled ones failed or were slowed, Keyed ones repeat an
	// idempotency key, and Harmless ones had no effect or can be repeated at will.
	Count, Troubled, Keyed, Harmless int
	// Unattributed ones may or may not be repeats, since their request is not known.
	Unattributed int
}

// inDoubt reports whether the target had a reason to send it again.
func (w *Wire) inDoubt() bool { return w.Troubled || w.session != nil && w.session.inDoubt }

// Writes looks at the writes that may be those of the chosen requests. Select the dependency with EachStatement.
func (d *Dependency) Writes(window Span, chosen TrafficSet) Writes {
	var w Writes
	keys := map[uint64]bool{}
	fresh := d.subset(func(call *Call) bool {
		if call.Role() != history.Write {
			return false
		}
		keyed := keys[call.IdempotencyKey]
		if call.IdempotencyKey != 0 {
			keys[call.IdempotencyKey] = true
		}
		if window.Has(call.From) && !call.foreign(chosen) {
			w.count(call, keyed, call.Effect == NoEffect)
		}
		return !keyed && call.Effect != NoEffect
	})
	if w.Count == 0 {
		for call := range d.CausedBy(window, chosen) {
			if call.Role() == history.IdempotentWrite {
				w.count(call, false, true)
			}
		}
		return w
	}
	fresh.attribute(Always, fresh.Callers)
	w.findRepeats(fresh, window, chosen)

	usual := fresh.Usage(d.Baseline, d.Callers)
	if usual.Calling > 0 && w.Troubled > 0 && !d.SharedBeyond(chosen) {
		w.Requests = d.CountInFlight(window, d.Callers)
		w.Surplus = -w.Requests * usual.FanOut()
		for call := range fresh.MadeFor(window, d.Callers) {
			if call.counts() {
				w.Surplus++
			}
		}
	}
	return w
}

// counts reports whether a write is held against the target: it took effect, or the wire never tells.
func (w *Wire) counts() bool { return w.Effect == Applied || w.session == nil }

func (w *Writes) count(call *Call, keyed, harmless bool) {
	w.First, w.Count = cmp.Or(w.First, call), w.Count+1
	if call.inDoubt() {
		w.Troubled++
	}
	if keyed {
		w.Keyed++
	} else if harmless {
		w.Harmless++
	}
}

func (w *Writes) findRepeats(fresh *Dependency, window Span, chosen TrafficSet) {
	finder := newRepeatFinder(fresh, window)
	for _, call := range fresh.Calls {
		if call.foreign(chosen) {
			continue
		}
		first, settled := finder.original(call)
		switch {
		case first == nil || !window.Has(call.From) && !window.Has(first.From):
		case first.counts() && call.counts():
			w.Duplicates = append(w.Duplicates, Repeat{first, call})
		default:
			w.Doubtful = append(w.Doubtful, Repeat{first, call})
		}
		if !settled && window.Has(call.From) && (call.inDoubt() || !call.Background()) {
			w.Unattributed++
		}
	}
}

// repeatFinder is given writes in the order of time.
type repeatFinder struct {
	*Dependency
	ownerOf func(*Call) *Request
	usages  map[*Route]routeUsage
	// distinct has the routes whose healthy writes all differ, so that the same content is the same write.
	distinct map[*Route]bool
	// cached means that not every request writes, so that counting cannot reveal a repeat with other content.
	cached bool

	byRequest map[*Request][]*Call
	// inDoubt has the writes that name no request and met trouble, by their content.
	inDoubt map[uint64]*Call
}

func newRepeatFinder(fresh *Dependency, window Span) *repeatFinder {
	f := &repeatFinder{
		Dependency: fresh, ownerOf: fresh.Owners(window), usages: fresh.routeUsages(), distinct: map[*Route]bool{},
		cached:    !fresh.Usage(fresh.Baseline, fresh.Callers).AlwaysCalls() && len(fresh.Requests) > 0,
		byRequest: map[*Request][]*Call{}, inDoubt: map[uint64]*Call{},
	}
	counts, alike, seen := map[*Route]int{}, map[*Route]bool{}, map[uint64]bool{}
	healthy := fresh.Begun(fresh.Baseline)
	for _, call := range healthy[:min(len(healthy), MaxMemo)] {
		counts[call.Route]++
		alike[call.Route] = alike[call.Route] || seen[call.Content]
		seen[call.Content] = true
		f.distinct[call.Route] = counts[call.Route] >= MinSample && !alike[call.Route]
	}
	return f
}

// original returns the write that a call repeats, or nil, and whether a repeat would have been found.
func (f *repeatFinder) original(call *Call) (first *Call, settled bool) {
	if call.Attribution == ByID {
		for request := range f.Named(call.Wire) {
			if earlier := f.amongOwn(request, call); earlier != nil {
				first = earlier
			}
		}
		return first, true
	}
	owner := f.ownerOf(call)
	if owner != nil {
		first = f.amongOwn(owner, call)
	}
	if !f.distinct[call.Route] {
		return first, owner != nil
	}
	if earlier := f.inDoubt[call.Content]; earlier != nil && !earlier.sameTransaction(call.Wire) {
		return earlier, true
	}
	if call.inDoubt() {
		f.inDoubt[call.Content] = call
	}
	return first, owner != nil || !f.cached || call.Background()
}

// amongOwn adds a write to those of a request, and returns the earlier one that it repeats: one with the same content
// or, since a repeat may differ in a timestamp, one in doubt, once the request has made more than a healthy one does.
func (f *repeatFinder) amongOwn(request *Request, call *Call) *Call {
	// A request with more writes is a batch job, and comparing all of them would take quadratic time.
	const mostCompared = 100
	all := f.byRequest[request]
	f.byRequest[request] = append(all, call)
	var sameContent, inDoubt *Call
	onRoute := 0
	for _, earlier := range slices.Backward(all[max(0, len(all)-mostCompared):]) {
		if earlier.Route != call.Route {
			continue
		}
		onRoute++
		if earlier.sameTransaction(call.Wire) {
			continue
		}
		if sameContent == nil && earlier.Content == call.Content {
			sameContent = earlier
		}
		if inDoubt == nil && earlier.inDoubt() {
			inDoubt = earlier
		}
	}
	switch usage := f.usages[call.Route]; {
	case sameContent != nil && (!usage.repeats || onRoute >= usage.calls):
		return sameContent
	case onRoute >= usage.calls:
		return inDoubt
	}
	return nil
}
