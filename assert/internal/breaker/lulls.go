package breaker

import (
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
	if waiting, connected := f.Occupancy(); waiting.Full(now) || connected.Full(now) {
		l.roomy, l.Abandoned = 0, waiting.At(now)*2 < connected.At(now)
		return
	}
	// A freed place is not taken at once, so the room must last.
	if l.roomy++; l.roomy == 1 {
		l.roomSince = now
	}
	lasted := timeline.Span{From: l.roomSince, To: now}
	l.Room = l.roomy >= 3 && lasted.Length()-f.Stalled(lasted) >= timeline.Reaction*9/10
}
