package breaker

import (
	"iter"

	"github.com/chaos/chaos/assert/internal/timeline"
)

// Lull is a stretch of requests in a row that made no call and were answered, from the first that was fast.
type Lull struct {
	// Span runs from the sending of its first request to that of the next one that called, or to the end.
	timeline.Span
	First int32
	// Before is the last request that called before it, and Next the one whose call ended it. Either may be None.
	Before, Next int32
	Quiet, Slow  int
	// Long means that it had enough fast requests to rule out chance.
	Long bool
	// Room means that the target could have made a call and chose not to: fewer calls were under way than it has
	// been seen to allow.
	Room bool
	// Abandoned means, without Room, that what may have filled its pool were calls that no request waited for.
	Abandoned bool

	roomSince timeline.Time
	roomy     int
}

// Open reports whether nothing but an open breaker explains the lull.
func (l Lull) Open() bool { return l.Long && l.Room }

// Lulls returns those of at least Habit.Hint fast requests among the requests sent in the span.
func (f *Flow) Lulls(s timeline.Span) []Lull {
	var lulls []Lull
	var lull Lull
	before := timeline.None
	end := func(at timeline.Time, next int32) {
		if lull.Quiet >= f.Habit.Hint {
			lull.To, lull.Next = at, next
			lulls = append(lulls, lull)
		}
		lull = Lull{}
	}
	for request, mark := range f.Steps(s) {
		switch {
		case mark == Called:
			end(f.Sent(request), request)
			before = request
		case mark == Lost || mark == Unseen:
			end(f.Sent(request), timeline.None)
		case mark == Slow && lull.Quiet > 0:
			lull.Slow++
		case mark == Quiet:
			if lull.Quiet == 0 {
				lull.From, lull.First, lull.Before = f.Sent(request), request, before
			}
			f.extend(&lull, f.Sent(request))
		}
	}
	end(min(s.To, f.End), timeline.None)
	return lulls
}

func (f *Flow) extend(l *Lull, now timeline.Time) {
	l.Quiet++
	l.Long = l.Long || l.Quiet >= f.Habit.Needed && l.Quiet >= 4*l.Slow && now-l.From >= f.Habit.NeededFor
	if l.Room {
		return
	}
	if f.waiting == nil {
		f.measureOccupancy()
	}
	waiting, connected := f.waiting.At(now), f.connected.At(now)
	if waiting >= f.waiting.most || connected >= f.connected.most {
		l.roomy, l.Abandoned = 0, waiting*2 < connected
		return
	}
	// A freed place is not taken at once, so the room must last.
	if l.roomy++; l.roomy == 1 {
		l.roomSince = now
	}
	lasted := timeline.Span{From: l.roomSince, To: now}
	l.Room = l.roomy >= 3 && lasted.Length()-f.Stalled(lasted) >= timeline.Reaction*9/10
}

// occupancy is how many things are under way at a time, and the most that the target was seen to allow.
type occupancy struct {
	timeline.Gauge
	most int
}

// newOccupancy counts towards the most only what clearly overlapped, and not a place that was handed on.
func newOccupancy(spans iter.Seq[timeline.Span]) *occupancy {
	o := &occupancy{most: 1}
	var lasting timeline.Gauge
	for s := range spans {
		o.Add(s)
		lasting.Add(timeline.Span{From: s.From, To: s.To - timeline.Reaction})
	}
	o.Seal()
	lasting.Seal()
	for s := range spans {
		level := lasting.At(s.From)
		if s.Length() <= timeline.Reaction {
			level++
		}
		o.most = max(o.most, level)
	}
	return o
}

func (f *Flow) measureOccupancy() {
	// The pool is shared with traffic that the check leaves out.
	f.waiting = newOccupancy(func(yield func(timeline.Span) bool) {
		for request := range f.SentIn(timeline.Always, f.Callers) {
			if f.Touched(request) && !yield(f.Life(request)) {
				return
			}
		}
	})
	f.connected = newOccupancy(func(yield func(timeline.Span) bool) {
		for _, call := range f.MadeFor(timeline.Always, f.Select()) {
			if !yield(f.CallSpan(call)) {
				return
			}
		}
	})
}
