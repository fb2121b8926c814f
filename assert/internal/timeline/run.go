// Package timeline indexes a history by time, and ties calls to the requests that made them.
//
// Requests and calls are referred to by their index in the history. Nothing here takes more than n log n steps.
package timeline

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/chaos/chaos/assert/history"
)

// Time is a moment of the run.
type Time = history.Time

const (
	// Never is later than any moment, and can still be added to.
	Never = Time(math.MaxInt64 / 4)
	// Blur is how far apart two records of one event may be. The runner notices no shorter stall of its own.
	Blur = 20 * time.Millisecond
	// Reaction is the time that a busy target may need to act on an event.
	Reaction = 100 * time.Millisecond
	// None stands for no request or call.
	None = int32(-1)
)

// Span is a stretch of time that includes its start and not its end.
type Span struct{ From, To Time }

// Has reports whether t is in the span.
func (s Span) Has(t Time) bool { return s.From <= t && t < s.To }

// Overlaps reports whether the spans share a moment.
func (s Span) Overlaps(o Span) bool { return s.From < o.To && o.From < s.To }

// Length is the time from start to end.
func (s Span) Length() time.Duration { return s.To - s.From }

// Run is a history with its indexes, which are built when first needed.
type Run struct {
	*history.History
	// Baseline covers the baseline phases.
	Baseline Span

	traffic []history.Traffic
	// kind is each request's index in traffic.
	kind   []uint16
	bySent []int32
	maxLag time.Duration

	stalls []Span
	// stalledBefore[i] is the length of stalls[:i].
	stalledBefore []time.Duration

	norms   []*Norm
	byProxy map[string][]int32
	lanes   map[laneKey]*Lane
}

// New indexes h, which it does not change.
func New(h *history.History) *Run {
	r := &Run{History: h, traffic: slices.Clone(h.Traffic), lanes: map[laneKey]*Lane{}}
	for i, phase := range h.Phases {
		if !phase.Baseline {
			break
		}
		r.Baseline = Span{h.Phases[0].Start, r.Close(h.Phases[i].Span).To}
	}
	r.indexRequests()
	r.indexStalls()
	r.norms = make([]*Norm, len(r.traffic))
	return r
}

// Close gives a recorded span that was still open the end of the recording.
func (r *Run) Close(s history.Span) Span {
	if s.End == 0 {
		return Span{s.Start, max(r.End, s.Start)}
	}
	return Span{s.Start, s.End}
}

func (r *Run) indexRequests() {
	kinds := map[string]int{}
	for i, traffic := range r.traffic {
		kinds[traffic.Name] = i
	}
	r.kind = make([]uint16, len(r.Requests))
	r.bySent = make([]int32, 0, len(r.Requests))
	for i := range r.Requests {
		request := &r.Requests[i]
		kind, known := kinds[request.Traffic]
		if !known {
			kind, kinds[request.Traffic] = len(r.traffic), len(r.traffic)
			r.traffic = append(r.traffic, history.Traffic{Name: request.Traffic})
		}
		r.kind[i] = uint16(kind)
		if request.Outcome != history.NotSent {
			r.bySent = append(r.bySent, int32(i))
			r.maxLag = max(r.maxLag, request.Sent-request.Due)
		}
	}
	sortBy(r.bySent, r.Sent)
}

func sortBy(indexes []int32, key func(int32) Time) {
	slices.SortFunc(indexes, func(a, b int32) int { return cmp.Or(cmp.Compare(key(a), key(b)), cmp.Compare(a, b)) })
}

// between returns the bounds of the part of a sorted list whose keys are in the span.
func between(indexes []int32, key func(int32) Time, s Span) (from, to int) {
	from = sort.Search(len(indexes), func(i int) bool { return key(indexes[i]) >= s.From })
	to = sort.Search(len(indexes), func(i int) bool { return key(indexes[i]) >= s.To })
	return from, max(from, to)
}

// Sent is when a request was sent.
func (r *Run) Sent(request int32) Time { return max(r.Requests[request].Sent, r.Requests[request].Due) }

// Ended is when a request ended, or else the end of the recording.
func (r *Run) Ended(request int32) Time {
	if r.Requests[request].Outcome == history.Pending {
		return max(r.End, r.Sent(request))
	}
	return r.Requests[request].End
}

// Life is the time in which a request was in flight.
func (r *Run) Life(request int32) Span { return Span{r.Sent(request), r.Ended(request)} }

// Answered reports whether a request got a whole answer.
func (r *Run) Answered(request int32) bool { return r.Requests[request].Outcome == history.Answered }

var noResponse history.Response

// Response is never nil.
func (r *Run) Response(request int32) *history.Response {
	return cmp.Or(r.Requests[request].Response, &noResponse)
}

// Served reports whether a request was answered with anything but a server error.
func (r *Run) Served(request int32) bool {
	return r.Answered(request) && r.Response(request).Status < 500
}

// SentIn yields the chosen requests that were sent in the span, in that order.
func (r *Run) SentIn(s Span, chosen Set) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		from, to := between(r.bySent, r.Sent, s)
		for _, request := range r.bySent[from:to] {
			if chosen[r.kind[request]] && !yield(request) {
				return
			}
		}
	}
}

// DueIn yields the chosen requests that were due in the span and were sent, in the order of sending.
func (r *Run) DueIn(s Span, chosen Set) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for request := range r.SentIn(Span{s.From, s.To + r.maxLag}, chosen) {
			if s.Has(r.Requests[request].Due) && !yield(request) {
				return
			}
		}
	}
}

// Always is the span of the whole run.
var Always = Span{-Never, Never}
