// Package breaker infers the state of a circuit breaker from which requests make calls.
package breaker

import (
	"iter"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/stats"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// MinLull is the fewest requests without a call that show an open breaker.
const MinLull = 10

// Mark is what one request tells about the breaker.
type Mark uint8

// The marks.
const (
	Called Mark = iota // it made a call, or may have
	Quiet              // it made none and was answered fast
	Slow               // it made none, but waited for something
	Lost               // it made none and got no answer
	Unseen             // a call would not have reached the proxy
)

// Flow is the requests that may call through a lane, in the order of sending, each with its mark.
type Flow struct {
	*timeline.Lane
	Chosen timeline.Set
	Habit  Habit

	requests []int32
	marks    []Mark
	failures timeline.Moments
}

// Habit is how the requests of the baseline called.
type Habit struct {
	timeline.Usage
	// Needed is the number of requests in a row without a call that chance or a cache would not explain, and NeededFor
	// the time that they must cover.
	Needed    int
	NeededFor time.Duration
	// Hint is the number that is already unusual.
	Hint int
}

// Share is the fraction of requests that called.
func (h Habit) Share() float64 { return stats.Ratio(h.Touched, h.Requests) }

// NewFlow marks the chosen requests from the start of the first phase on.
func NewFlow(lane *timeline.Lane, chosen timeline.Set) *Flow {
	f := &Flow{Lane: lane, Chosen: chosen.And(lane.Callers)}
	f.requests = slices.Collect(lane.SentIn(timeline.Span{From: lane.Baseline.From, To: timeline.Never}, f.Chosen))
	f.marks = make([]Mark, len(f.requests))
	_, everHidden := lane.Hidden(timeline.Always)
	for i, request := range f.requests {
		f.marks[i] = f.mark(request, everHidden)
	}
	f.learnHabit()
	return f
}

func (f *Flow) mark(request int32, everHidden bool) Mark {
	if f.Touched(request) {
		return Called
	}
	if everHidden {
		if _, hidden := f.Hidden(f.Life(request)); hidden {
			return Unseen
		}
	}
	switch outcome := f.Requests[request].Outcome; {
	case outcome == history.Pending:
		return Unseen
	case outcome != history.Answered:
		return Lost
	case f.Fast(request):
		return Quiet
	}
	return Slow
}

// Steps yields the requests that were sent in the span, with their marks.
func (f *Flow) Steps(s timeline.Span) iter.Seq2[int32, Mark] {
	return func(yield func(int32, Mark) bool) {
		i := sort.Search(len(f.requests), func(i int) bool { return f.Sent(f.requests[i]) >= s.From })
		for ; i < len(f.requests) && f.Sent(f.requests[i]) < s.To && yield(f.requests[i], f.marks[i]); i++ {
		}
	}
}

// Tally counts the requests of the span by mark.
func (f *Flow) Tally(s timeline.Span) (tally [Unseen + 1]int) {
	for _, mark := range f.Steps(s) {
		tally[mark]++
	}
	return tally
}

func (f *Flow) learnHabit() {
	h := Habit{Usage: f.Usage(f.Baseline, f.Chosen), Needed: MinLull, Hint: 3}
	gap, longest := 0, 0
	var since timeline.Time
	for request, mark := range f.Steps(f.Baseline) {
		if mark == Called || mark == Unseen {
			gap = 0
			continue
		}
		if gap++; gap == 1 {
			since = f.Sent(request)
		}
		longest, h.NeededFor = max(longest, gap), max(h.NeededFor, 3*(f.Sent(request)-since))
	}
	if share := h.Share(); longest > 0 && share > 0 {
		// A balancer that takes turns leaves gaps of one length. Any other gaps are taken for chance, with odds of
		// one in a million.
		needed := int(math.Ceil(math.Log(1e-6) / math.Log(1-share)))
		if float64(longest) <= math.Round(1/share)-1 {
			needed = min(needed, 4*(longest+1))
		}
		h.Needed = max(MinLull, needed, 3*longest)
		h.Hint = h.Needed
	}
	f.Habit = h
}

// Flowing reports whether the requests of the span call about as often as the baseline's did, and at what share.
// Overlapping requests are counted as calling too readily, and retries swell the calls, so both must agree.
func (f *Flow) Flowing(s timeline.Span) (share float64, ok bool) {
	tally := f.Tally(s)
	requests := tally[Called] + tally[Quiet] + tally[Slow] + tally[Lost]
	usual := f.Habit.Share()
	share = stats.Ratio(tally[Called], requests)
	// The calls of the last requests come later, and a failing call keeps the rest of a request's calls from being made.
	calls := f.Attempts(timeline.Span{From: s.From, To: s.To + f.Lead()}, f.Chosen) + 1
	if f.Habit.Calls >= f.Habit.Touched-1 {
		share = min(share, stats.Ratio(calls, requests))
	}
	return share, share >= 0.9*usual-stats.Chance(usual, requests, f.Habit.Requests)
}
