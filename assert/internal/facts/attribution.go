package facts

import (
	"iter"
	"slices"
	"time"
)

// Attribution is how surely the request behind a call is known.
type Attribution uint8

// The attributions, from the weakest.
const (
	NoRequest    Attribution = iota // none was waiting for it
	SomeRequest                     // several were in flight, and each had already made a call
	InOrder                         // several were in flight; it is put down to the oldest that had made none
	OnlyInFlight                    // only one was in flight
	ByID                            // it carries the request's id
)

// Certain reports whether the request is more than a guess.
func (a Attribution) Certain() bool { return a >= OnlyInFlight }

// foreign reports whether it is certain to belong to traffic that is not chosen.
func (c *Call) foreign(chosen TrafficSet) bool {
	return c.Attribution.Certain() && !chosen.Has(c.Request)
}

// Named yields the requests of this run whose ids a call carries.
func (r *Run) Named(w *Wire) iter.Seq[*Request] {
	return func(yield func(*Request) bool) {
		offer := func(id int) bool {
			request := r.requestWithID(id)
			return request == nil || yield(request)
		}
		if !offer(int(w.named)) || w.alsoNamed == nil {
			return
		}
		for _, id := range *w.alsoNamed {
			if !offer(id) {
				return
			}
		}
	}
}

func (r *Run) requestWithID(id int) *Request {
	if id < 1 || id > len(r.byID) {
		return nil
	}
	if request := &r.byID[id-1]; request.Traffic != nil && request.Traffic.run == r {
		return request
	}
	return nil
}

// attributor finds the requests behind events that name none. It must be given the events in the order of time.
type attributor struct {
	lead time.Duration
	// bySent and byEnd hold the same requests. Those before sent have begun, and those before ended are over.
	bySent, byEnd []*Request
	sent, ended   int
	// longest is the request that lasts longest of those begun, and so the one in flight when there is only one.
	longest *Request
	// turn is the place in bySent of the oldest request that may still be without a call.
	turn int
}

func (d *Dependency) newAttributor(s Span, chosen TrafficSet) *attributor {
	a := &attributor{lead: d.Lead, bySent: slices.Collect(d.SentIn(s, chosen))}
	a.byEnd = slices.Clone(a.bySent)
	SortByEnd(a.byEnd)
	return a
}

// next looks among the requests that were in flight as the event began, and prefers those that lasted until its end.
func (a *attributor) next(event Span) (*Request, Attribution) {
	for ; a.sent < len(a.bySent) && a.bySent[a.sent].Sent <= event.From; a.sent++ {
		if request := a.bySent[a.sent]; a.longest == nil || request.End > a.longest.End {
			a.longest = request
		}
	}
	for a.ended < a.sent && a.byEnd[a.ended].End < event.From {
		a.ended++
	}
	for a.turn < a.sent && a.bySent[a.turn].End < event.To {
		a.turn++
	}
	switch inFlight := a.sent - a.ended; {
	case inFlight == 0:
		return nil, NoRequest
	case inFlight == 1:
		a.turn = a.sent
		return a.longest, OnlyInFlight
	case a.turn < a.sent && a.bySent[a.turn].Sent+a.lead <= event.From:
		a.turn++
		return a.bySent[a.turn-1], InOrder
	}
	return nil, SomeRequest
}

// leastWait is the part of a held call that a request must last through if it waits for it.
func leastWait(hold Span) Span {
	return Span{hold.From, hold.From + min(hold.Length()/2, ClockSlack)}
}

// attribute puts the calls of the span down to the chosen requests, and marks the requests that may have made one.
func (d *Dependency) attribute(s Span, chosen TrafficSet) {
	d.called = make([]bool, len(d.byID))
	var byTiming *attributor
	var nameless []Span
	for _, call := range d.Begun(s) {
		call.Request, call.Attribution = d.requestWithID(int(call.named)), NoRequest
		if call.Request != nil {
			call.Attribution = ByID
			for request := range d.Named(call.Wire) {
				d.called[request.Index] = true
			}
		}
		if call.named != 0 || call.Route.Background {
			continue
		}
		if byTiming == nil {
			byTiming = d.newAttributor(s, chosen)
		}
		event := Span{call.From, call.From}
		if holds := call.Holds(); len(holds) > 0 && !d.Opaque {
			event.To += leastWait(d.Close(holds[0].Span)).Length()
		}
		nameless = append(nameless, event)
		call.Request, call.Attribution = byTiming.next(event)
		if call.Attribution == OnlyInFlight {
			d.called[call.Request.Index] = true
			if d.noisy {
				call.Attribution = InOrder
			}
		}
	}
	if byTiming != nil {
		d.markPossibleCallers(byTiming.bySent, nameless)
	}
}

// markPossibleCallers marks the requests that an event fits into.
func (d *Dependency) markPossibleCallers(requests []*Request, events []Span) {
	next, earliestEnd := len(events), Never
	for _, request := range slices.Backward(requests) {
		for ; next > 0 && events[next-1].From >= request.Sent; next-- {
			earliestEnd = min(earliestEnd, events[next-1].To)
		}
		if earliestEnd <= request.End {
			d.called[request.Index] = true
		}
	}
}

// findCallers learns from the baseline which traffic makes these calls, and how soon.
func (d *Dependency) findCallers() {
	d.Callers, d.KnownCallers = d.Direct(), make(TrafficSet, len(d.Traffic))
	d.attribute(Until(d.Baseline.To), d.Callers)
	sent, called := make([]int, len(d.Traffic)), make([]int, len(d.Traffic))
	for request := range d.SentIn(d.Baseline, d.Callers) {
		sent[request.Traffic.Index]++
		if d.Called(request) {
			called[request.Traffic.Index]++
		}
	}
	var leads []time.Duration
	calls := 0
	for call := range d.MadeFor(d.Baseline, d.Callers) {
		calls++
		if call.Request != nil {
			leads = append(leads, call.From-call.Request.Sent)
		}
		if call.Attribution.Certain() {
			d.KnownCallers[call.Request.Traffic.Index] = true
		}
	}
	// Nearly every request must have had the time to call, so take a little less than the quickest tenth.
	if lead := Sorted(leads).Quantile(0.1); lead > ClockSlack {
		d.Lead = lead * 9 / 10
	}
	for i := range d.Traffic {
		// Connections that are kept open say nothing about who uses them.
		unseen := calls == 0 || d.Opaque && calls*2 < slices.Max(sent) || sent[i] == 0
		d.Callers[i] = d.Callers[i] && (unseen || d.KnownCallers[i] || called[i]*2 > sent[i])
	}
	if d.Callers.Empty() {
		d.Callers = d.Direct()
	}
	if only := slices.Index(d.Callers, true); calls > 0 && only >= 0 && !slices.Contains(d.Callers[only+1:], true) {
		d.KnownCallers[only] = true
	}
}

// Owners returns a function that gives the request behind a call, or nil, for those who cannot do with a guess.
//
// It trusts timing as far as all the calls of the span agree with it. InOrder holds if every call follows promptly on
// a request of its own. OnlyInFlight holds unless calls also come while no request is.
func (d *Dependency) Owners(s Span) func(*Call) *Request {
	weakest := InOrder
	if usual := d.Usage(d.Baseline, d.Callers); usual.Calling > 0 && !usual.AlwaysCalls() {
		// A request that a cache serves would take the turn of one that calls.
		weakest = OnlyInFlight
	}
	for call := range d.CausedBy(s, d.Select()) {
		switch call.Attribution {
		case NoRequest:
			weakest = ByID
		case SomeRequest:
			weakest = max(weakest, OnlyInFlight)
		case InOrder:
			if d.noisy || d.running(Span{call.Request.Sent, call.From}) > 2*d.Lead+ReactionTime/2 {
				weakest = max(weakest, OnlyInFlight)
			}
		}
	}
	return func(call *Call) *Request {
		if call.Attribution == ByID || call.Attribution >= weakest && s.Has(call.From) {
			return call.Request
		}
		return nil
	}
}
