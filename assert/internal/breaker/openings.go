package breaker

import (
	"slices"
	"sort"

	"github.com/chaos/chaos/assert/internal/timeline"
)

// Opening is one time that the breaker was open, with the trial that ended it.
type Opening struct {
	Lull
	// Since is the earliest that it can have opened, if Dated.
	Since timeline.Time
	Dated bool
	// Trial runs from the first probe until one succeeded or the breaker opened again. Probe is that call's
	// position; it is -1, and Trial empty, where none was seen.
	Trial timeline.Span
	Probe int
	// Closed means that a probe succeeded.
	Closed bool
	// admitted is when the last call before it was let through.
	admitted timeline.Time
}

// Openings are in the order of time.
type Openings []Opening

// Openings covers the whole run. Once a lull has proved a breaker, shorter ones are put down to it too.
func (f *Flow) Openings() Openings {
	lulls := f.Lulls(timeline.Span{From: f.Baseline.To, To: timeline.Never})
	if f.Habit.Touched < 3 || !slices.ContainsFunc(lulls, Lull.Open) {
		return nil
	}
	var openings Openings
	for _, lull := range lulls {
		if lull.Room {
			openings = append(openings, f.date(lull))
		}
	}
	for i := range openings {
		until := f.End
		if i+1 < len(openings) {
			until = openings[i+1].Since
		}
		f.findTrial(&openings[i], until)
	}
	return openings
}

// date takes the first failure after the last admitted request for the one that opened the breaker.
func (f *Flow) date(lull Lull) Opening {
	o := Opening{Lull: lull, Since: lull.From, admitted: lull.From, Probe: -1}
	if lull.Before == timeline.None {
		return o
	}
	if _, hidden := f.Hidden(timeline.Span{From: f.Sent(lull.Before), To: lull.From}); hidden {
		return o
	}
	if f.failures == nil {
		f.findFailures()
	}
	o.Dated, o.admitted, o.Since = true, f.Sent(lull.Before), f.Sent(lull.Before)
	if i, _ := slices.BinarySearch(f.failures, o.admitted); i < len(f.failures) && f.failures[i] < lull.To {
		o.Since = f.failures[i]
	}
	return o
}

// findFailures notes when the target can have learnt of a failure. For a call that it left connected, that is when it
// answered the request.
func (f *Flow) findFailures() {
	f.failures = timeline.Moments{}
	for pos, call := range f.MadeFor(timeline.Always, f.Callers) {
		if !f.Troubled(call) {
			continue
		}
		end := f.CallSpan(call).To
		if owner := f.Links[pos].Owner; owner != timeline.None && f.Ended(owner) > call.Start {
			end = min(end, f.Ended(owner))
		}
		f.failures = append(f.failures, end)
	}
	slices.Sort(f.failures)
}

func (f *Flow) findTrial(o *Opening, until timeline.Time) {
	if o.Next == timeline.None {
		return
	}
	for pos, call := range f.MadeFor(timeline.Span{From: o.To, To: max(until, o.To) + f.Lead() + timeline.Blur}, f.Chosen) {
		if o.Probe < 0 {
			o.Probe, o.Trial = pos, timeline.Span{From: call.Start, To: max(until, call.Start+1)}
		}
		if call.Start >= o.Trial.To {
			break
		}
		if end := max(f.Occupied(call).To, call.Start+1); f.Succeeded(call) && end <= o.Trial.To {
			o.Trial.To, o.Closed = end, true
		}
	}
}

// Cut reports whether the breaker may have been open during a request, and so have cut its retries short.
func (openings Openings) Cut(life timeline.Span) bool {
	i := sort.Search(len(openings), func(i int) bool { return max(openings[i].To, openings[i].Trial.From) >= life.From })
	return i < len(openings) && openings[i].admitted <= life.To
}

// OpenAt reports whether the breaker was open at a moment, or still trying its probes.
func (f *Flow) OpenAt(t timeline.Time) bool {
	for _, o := range slices.Backward(f.Openings()) {
		if o.From <= t || o.Dated && o.Since <= t {
			called := f.Tally(timeline.Span{From: o.To, To: t})
			return o.To >= t || called[Called]+called[Lost] < f.Habit.Needed && (!o.Closed || o.Trial.To >= t)
		}
		// Where calls could not be seen before, it is enough that the first requests made none.
		if called := f.Tally(timeline.Span{From: t, To: o.From}); !o.Dated && called[Called] == 0 {
			return true
		}
	}
	return false
}
