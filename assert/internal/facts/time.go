// Package facts reads a history once, and says what happened in it: which request made a call, whether the call
// succeeded, how a stalled call ended, when a breaker was open. Checks, audits and reports form their opinions from
// these facts, so that each has one definition. Facts point to their evidence, and hold no sentences.
//
// Start with [Read], which gives a [Run], or with a [Reader] for a history that may be long.
// [Run.Dependency] gives the calls through one proxy.
// Nothing here takes more than n log n steps, and nothing is safe for concurrent use.
package facts

import (
	"cmp"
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
	// ClockSlack is how far apart two records of one event may be. The runner notices no shorter stall of its own.
	ClockSlack = 20 * time.Millisecond
	// ReactionTime is how long a busy target may need to act on an event: a few time slices, or a garbage collection.
	ReactionTime = 100 * time.Millisecond
	// MaxMemo bounds each table that only saves work, for a run in which no two answers or calls are alike.
	MaxMemo = 10_000
)

// Span is a stretch of time that includes its start and not its end.
type Span struct{ From, To Time }

// Always is the span of the whole run.
var Always = Span{-Never, Never}

// Until is all the time before t.
func Until(t Time) Span { return Span{-Never, t} }

// Since is all the time from t on.
func Since(t Time) Span { return Span{t, Never} }

// Has reports whether t is in the span.
func (s Span) Has(t Time) bool { return s.From <= t && t < s.To }

// Overlaps reports whether the spans share a moment.
func (s Span) Overlaps(o Span) bool { return s.From < o.To && o.From < s.To }

// Length is the time from start to end.
func (s Span) Length() time.Duration { return s.To - s.From }

// Clip returns the part of s that lies in bounds. Its length is not positive if there is none.
func (s Span) Clip(bounds Span) Span { return Span{max(s.From, bounds.From), min(s.To, bounds.To)} }

// Moments are times in ascending order.
type Moments []Time

// In counts those in the span.
func (m Moments) In(s Span) int { return len(during(m, func(t Time) Time { return t }, s)) }

// during returns the part of a list, sorted by at, that lies in the span.
func during[T any](sorted []T, at func(T) Time, s Span) []T {
	from := sort.Search(len(sorted), func(i int) bool { return at(sorted[i]) >= s.From })
	to := sort.Search(len(sorted), func(i int) bool { return at(sorted[i]) >= s.To })
	return sorted[from:max(from, to)]
}

// sortBy keeps the order of what happens at the same time.
func sortBy[T any](list []T, at func(T) Time) {
	slices.SortStableFunc(list, func(a, b T) int { return cmp.Compare(at(a), at(b)) })
}
