package facts

import (
	"maps"
	"slices"

	"github.com/chaos/chaos/assert/history"
)

// baselineSample is how many requests and calls of the baseline an excerpt has at most. That is enough to learn what
// is usual, even for traffic that is a hundredth of the load.
const baselineSample = 2000

// Excerpt is the facts of a stretch of a history whose facts would not all fit in memory.
type Excerpt struct {
	*Run
	// RequestIndexes and CallIndexes give, for each Index in the Run, the index in the history. Both ascend.
	RequestIndexes, CallIndexes []int
}

// ReadExcerpt reads the start of the baseline, and the requests and calls that were in flight during the stretch.
// A request that began before the stretch, or ended after it, may lack some of its calls.
func ReadExcerpt(h *history.History, stretch history.Span) *Excerpt {
	picked, span := pickFrom(h), Span{stretch.Start, stretch.End}
	if stretch.End == 0 {
		span.To = Never
	}
	picked.add(span, span)
	if len(h.Phases) > 0 && h.Phases[0].Baseline {
		start := h.Phases[0].Start
		baseline := Span{start, min(TimeAfter(h, start, baselineSample), baselineEnd(h))}
		picked.add(baseline, baseline)
	}
	return picked.read(h.Traffic)
}

func baselineEnd(h *history.History) Time {
	run := Run{History: h}
	run.readPhases()
	return run.Baseline.To
}

// pickedRecords are those of an excerpt, by their index in the history.
type pickedRecords struct {
	source   *history.History
	requests map[int]*history.Request
	calls    map[int]*history.Call
}

func pickFrom(h *history.History) *pickedRecords {
	return &pickedRecords{source: h, requests: map[int]*history.Request{}, calls: map[int]*history.Call{}}
}

// add takes the requests that were in flight in one span, and the calls that were in the other.
func (p *pickedRecords) add(requests, calls Span) {
	maps.Insert(p.requests, p.source.AllRequests().During(requests.recorded()))
	maps.Insert(p.calls, p.source.AllCalls().During(calls.recorded()))
}

// lives widens a span to cover the requests that were in flight in it.
func (p *pickedRecords) lives(s Span) Span {
	wide := s
	for _, edge := range []Time{s.From, s.To} {
		for _, request := range p.source.AllRequests().During(Span{edge, edge}.recorded()) {
			end := request.End
			if request.Outcome == history.Pending {
				end = p.source.End
			}
			wide = Span{min(wide.From, request.Due), max(wide.To, end)}
		}
	}
	return wide
}

func (p *pickedRecords) read(traffic []history.Traffic) *Excerpt {
	e := &Excerpt{RequestIndexes: slices.Sorted(maps.Keys(p.requests)), CallIndexes: slices.Sorted(maps.Keys(p.calls))}
	// A request that was left out gets an ID that no request has, so that its calls are not put down to another.
	renumber := func(id int) int {
		if place, found := slices.BinarySearch(e.RequestIndexes, id-1); found {
			return place + 1
		}
		return len(e.RequestIndexes) + id
	}
	b := Builder{requests: make([]Request, 0, len(p.requests)), calls: make([]Wire, 0, len(p.calls))}
	for place, index := range e.RequestIndexes {
		request := *p.requests[index]
		request.ID = place + 1
		if request.Journey != 0 {
			request.Journey = renumber(request.Journey)
		}
		b.AddRequest(&request)
	}
	var named []int
	for _, index := range e.CallIndexes {
		call := *p.calls[index]
		named = named[:0]
		for _, id := range call.Requests {
			named = append(named, renumber(id))
		}
		call.Requests = named
		b.AddCall(&call)
	}
	rest := *p.source
	rest.Traffic, rest.IDWatches = traffic, nil
	e.Run = b.Finish(&rest)
	return e
}

// TimeAfter is about when n more requests, or n more calls, had begun after t. It is Never if there were fewer.
func TimeAfter(h *history.History, t Time, n int) Time {
	after := min(startOf(h.AllRequests(), (*history.Request).Life, t, n), startOf(h.AllCalls(), (*history.Call).Life, t, n))
	return max(after, t+1) // Records are only roughly in order.
}

// timeBefore is the reverse of TimeAfter.
func timeBefore(h *history.History, t Time, n int) Time {
	return max(startOf(h.AllRequests(), (*history.Request).Life, t, -n), startOf(h.AllCalls(), (*history.Call).Life, t, -n))
}

// startOf gives the start of the record that is offset places from the first one that began at t or later.
func startOf[T any](records history.Records[T], life func(*T) history.Span, t Time, offset int) Time {
	index := offset + records.Len()
	// An archive finds a time without reading any record, and would read many for a bisection.
	for i, record := range records.During(history.Span{Start: t}) {
		if life(record).Start >= t {
			index = offset + i
			break
		}
	}
	switch {
	case index < 0:
		return -Never
	case index >= records.Len():
		return Never
	}
	return life(records.At(index)).Start
}
