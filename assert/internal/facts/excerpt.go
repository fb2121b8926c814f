package facts

import (
	"slices"
	"sort"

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
	spans := []history.Span{stretch}
	if len(h.Phases) > 0 && h.Phases[0].Baseline {
		start := h.Phases[0].Start
		spans = append(spans, history.Span{Start: start, End: min(TimeAfter(h, start, baselineSample), baselineEnd(h))})
	}
	e, small := &Excerpt{}, *h
	small.Archive, small.IDWatches = nil, nil
	small.Requests, e.RequestIndexes = copyDuring(h.AllRequests(), spans)
	small.Calls, e.CallIndexes = copyDuring(h.AllCalls(), spans)

	// A request that was left out gets an ID that no request has, so that its calls are not put down to another.
	renumber := func(id int) int {
		if place, found := slices.BinarySearch(e.RequestIndexes, id-1); found {
			return place + 1
		}
		return len(e.RequestIndexes) + id
	}
	for i := range small.Requests {
		request := &small.Requests[i]
		request.ID = i + 1
		if request.Journey != 0 {
			request.Journey = renumber(request.Journey)
		}
	}
	for i := range small.Calls {
		named := slices.Clone(small.Calls[i].Requests)
		for j, id := range named {
			named[j] = renumber(id)
		}
		small.Calls[i].Requests = named
	}
	e.Run = Read(&small)
	return e
}

func baselineEnd(h *history.History) Time {
	run := Run{History: h}
	run.readPhases()
	return run.Baseline.To
}

// copyDuring returns the records that overlap any of the spans, once each and in order, with their indexes.
func copyDuring[T any](records history.Records[T], spans []history.Span) (copies []T, indexes []int) {
	found := map[int]T{}
	for _, span := range spans {
		for index, record := range records.During(span) {
			if _, known := found[index]; !known {
				found[index], indexes = *record, append(indexes, index)
			}
		}
	}
	slices.Sort(indexes)
	copies = make([]T, len(indexes))
	for i, index := range indexes {
		copies[i] = found[index]
	}
	return copies, indexes
}

// TimeAfter is about when n more requests, or n more calls, had begun after t. It is Never if there were fewer.
func TimeAfter(h *history.History, t Time, n int) Time {
	return min(startAfter(h.AllRequests(), (*history.Request).Life, t, n), startAfter(h.AllCalls(), (*history.Call).Life, t, n))
}

func startAfter[T any](records history.Records[T], life func(*T) history.Span, t Time, n int) Time {
	first := sort.Search(records.Len(), func(i int) bool { return life(records.At(i)).Start >= t })
	if first+n >= records.Len() {
		return Never
	}
	return max(life(records.At(first+n)).Start, t+1) // records are only roughly in order
}
