package facts

import (
	"slices"

	"github.com/chaos/chaos/assert/history"
)

// Builder takes the requests and calls of a history one by one, and keeps only what facts are read from.
// Its zero value is ready for use.
type Builder struct {
	requests []Request
	calls    []Wire
	// traffic numbers the names that requests gave, in the order in which they first came.
	traffic map[string]uint16
}

// Read gives the facts of a whole history. It does not change the history.
func Read(h *history.History) *Run {
	requests, calls := h.AllRequests(), h.AllCalls()
	b := Builder{requests: make([]Request, 0, requests.Len()), calls: make([]Wire, 0, calls.Len())}
	for _, request := range requests.From(0) {
		b.AddRequest(request)
	}
	for _, call := range calls.From(0) {
		b.AddCall(call)
	}
	return b.Finish(h)
}

// AddRequest takes requests in the order of their IDs.
func (b *Builder) AddRequest(record *history.Request) {
	b.requests = append(b.requests, newRequest(record, len(b.requests), b.numberOf(record.Traffic)))
}

func (b *Builder) numberOf(traffic string) uint16 {
	if b.traffic == nil {
		b.traffic = map[string]uint16{}
	}
	number, known := b.traffic[traffic]
	if !known {
		number = uint16(len(b.traffic))
		b.traffic[traffic] = number
	}
	return number
}

// AddCall takes calls in the order of the history.
func (b *Builder) AddCall(record *history.Call) {
	b.calls = append(b.calls, newWire(record, len(b.calls)))
}

// Finish takes the rest of the history, whose Requests and Calls it does not read. It ends the use of the builder.
func (b *Builder) Finish(h *history.History) *Run {
	rest := *h
	rest.Requests, rest.Calls, rest.Archive, rest.Traffic = nil, nil, nil, slices.Clone(h.Traffic)
	b.numberTraffic(&rest)
	faults := readFaults(h.Faults)

	load, until := rest, Never
	if len(h.SerialRuns) > 0 {
		until = h.SerialRuns[0].Start
		load.End = until
	}
	run := b.newRun(&load, faults, Until(until))
	for i, serial := range h.SerialRuns {
		if serial.Faulted.Start == 0 {
			continue
		}
		part, span := serialHistory(rest, serial), Since(serial.Healthy.Start)
		if i+1 < len(h.SerialRuns) {
			part.End, span.To = h.SerialRuns[i+1].Start, h.SerialRuns[i+1].Start
		}
		run.serial[serial.Phase] = b.newRun(part, faults, span)
		run.serial[serial.Phase].load = run
	}
	return run
}

// numberTraffic gives each request the position of its traffic in the history, which it adds any unknown traffic to.
func (b *Builder) numberTraffic(h *history.History) {
	names := make([]string, len(b.traffic))
	for name, number := range b.traffic {
		names[number] = name
	}
	positions := make([]uint16, len(names))
	for number, name := range names {
		position := slices.IndexFunc(h.Traffic, func(t history.Traffic) bool { return t.Name == name })
		if position < 0 {
			position, h.Traffic = len(h.Traffic), append(h.Traffic, history.Traffic{Name: name})
		}
		positions[number] = uint16(position)
	}
	for i := range b.requests {
		b.requests[i].trafficIndex = positions[b.requests[i].trafficIndex]
	}
}

// serialHistory describes a serial run as a run of its own: a baseline, and one phase.
func serialHistory(h history.History, serial history.SerialRun) *history.History {
	h.Actions, h.SerialRuns = nil, nil
	h.Phases = []history.Phase{
		{Name: serial.Name + " baseline", Span: serial.Healthy, Baseline: true},
		{Name: serial.Name, Span: serial.Faulted},
	}
	return &h
}

// newRun gives a run the requests, calls and faults that began in the span.
func (b *Builder) newRun(h *history.History, faults []Fault, span Span) *Run {
	r := &Run{History: h, byID: b.requests, byProxy: map[string][]*Wire{}, serial: map[string]*Run{}, dependencies: map[selectionKey]*Dependency{}}
	r.readPhases()
	r.readRunnerStalls()
	for i, traffic := range h.Traffic {
		r.Traffic = append(r.Traffic, &Traffic{Traffic: traffic, Index: i, run: r})
	}
	for i := range b.requests {
		if request := &b.requests[i]; span.Has(request.Due) {
			r.addRequest(request)
		}
	}
	SortBySending(r.Requests)
	for i := range b.calls {
		if call := &b.calls[i]; call.Head != nil && span.Has(call.From) {
			r.settle(call, faults)
			r.byProxy[call.Proxy] = append(r.byProxy[call.Proxy], call)
		}
	}
	for _, calls := range r.byProxy {
		sortBy(calls, (*Wire).start)
		r.readSessions(calls)
	}
	r.addFaults(faults, span)
	return r
}
