package timeline

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/stats"
)

// Tie is how well a call is tied to a request.
type Tie uint8

// The ties, from the weakest.
const (
	Background Tie = iota // no request was waiting for it
	Extra                 // several were in flight, and each had already made a call
	InTurn                // several were in flight; its owner is the oldest that had made none
	Sole                  // only one was in flight
	Named                 // it carries the request's id
)

// Certain reports whether the owner is more than a guess.
func (t Tie) Certain() bool { return t >= Sole }

// named returns the first request that a call names, or None.
func (r *Run) named(call *history.Call) int32 {
	if len(call.Requests) == 0 || call.Requests[0] < 1 || call.Requests[0] > len(r.Requests) {
		return None
	}
	return int32(call.Requests[0] - 1)
}

// Names yields every request that a call names.
func (r *Run) Names(call *history.Call) func(func(int32) bool) {
	return func(yield func(int32) bool) {
		for _, id := range call.Requests {
			if id >= 1 && id <= len(r.Requests) && !yield(int32(id-1)) {
				return
			}
		}
	}
}

// Sweep ties events that name nobody to the requests in flight. It must be given them in the order of time.
type Sweep struct {
	run  *Run
	lead time.Duration
	// bySent and byEnd hold the same requests. Those before sent have begun, and those before ended are over.
	bySent, byEnd []int32
	sent, ended   int
	// sum adds up the requests in flight, so that it is the request when there is one.
	sum int64
	// turn is the place in bySent of the oldest request that may still be without a call.
	turn int
}

// Sweep considers the chosen requests that were sent in the span.
func (l *Lane) Sweep(s Span, chosen Set) *Sweep {
	sweep := &Sweep{run: l.Run, lead: l.lead, bySent: slices.Collect(l.SentIn(s, chosen))}
	sweep.byEnd = slices.Clone(sweep.bySent)
	sortBy(sweep.byEnd, func(request int32) Time { return max(l.Ended(request), l.Sent(request)) })
	return sweep
}

// Tie finds the owner of an event that began at start, among the requests that lasted until the given time.
func (s *Sweep) Tie(start, until Time) (int32, Tie) {
	for ; s.sent < len(s.bySent) && s.run.Sent(s.bySent[s.sent]) <= start; s.sent++ {
		s.sum += int64(s.bySent[s.sent])
	}
	for ; s.ended < s.sent && max(s.run.Ended(s.byEnd[s.ended]), s.run.Sent(s.byEnd[s.ended])) < start; s.ended++ {
		s.sum -= int64(s.byEnd[s.ended])
	}
	for s.turn < s.sent && s.run.Ended(s.bySent[s.turn]) < until {
		s.turn++
	}
	switch flying := s.sent - s.ended; {
	case flying == 0:
		return None, Background
	case flying == 1:
		s.turn = s.sent
		return int32(s.sum), Sole
	case s.turn < s.sent && s.run.Sent(s.bySent[s.turn])+s.lead <= start:
		s.turn++
		return s.bySent[s.turn-1], InTurn
	}
	return None, Extra
}

// awaited is the earliest that a request can end if it waits for a call.
func (l *Lane) awaited(call *history.Call) Time {
	if holds := Holds(call); len(holds) > 0 && !l.Proxy.TCP {
		return call.Start + min(l.Close(holds[0].Span).Length()/2, Blur)
	}
	return call.Start
}

// tie links the calls of the span to the chosen requests, and marks the requests that may have made one.
func (l *Lane) tie(s Span, chosen Set) {
	l.touched = make([]bool, len(l.Requests))
	var sweep *Sweep
	var nameless []Span
	for pos, call := range l.Begun(s) {
		link := &l.Links[pos]
		if link.Owner, link.Tie = l.named(call), Named; link.Owner != None {
			for request := range l.Names(call) {
				l.touched[request] = true
			}
			continue
		}
		if link.Tie = Background; l.routes[link.Route].background {
			continue
		}
		if sweep == nil {
			sweep = l.Sweep(s, chosen)
		}
		event := Span{call.Start, l.awaited(call)}
		if link.Owner, link.Tie = sweep.Tie(event.From, event.To); link.Tie == Sole {
			l.touched[link.Owner] = true
			if l.noisy {
				link.Tie = InTurn
			}
		}
		nameless = append(nameless, event)
	}
	if sweep != nil {
		l.touch(sweep.bySent, nameless)
	}
}

// touch marks the requests that an event fits into.
func (l *Lane) touch(requests []int32, events []Span) {
	next, earliest := len(events), Never
	for _, request := range slices.Backward(requests) {
		for ; next > 0 && events[next-1].From >= l.Sent(request); next-- {
			earliest = min(earliest, events[next-1].To)
		}
		if earliest <= l.Ended(request) {
			l.touched[request] = true
		}
	}
}

// findCallers learns from the baseline which traffic makes these calls.
func (l *Lane) findCallers() {
	l.Callers, l.Known = l.Direct(), make(Set, len(l.traffic))
	l.tie(Span{-Never, l.Baseline.To}, l.Callers)
	sent, touched, sure := make([]int, len(l.traffic)), make([]int, len(l.traffic)), make([]int, len(l.traffic))
	for request := range l.SentIn(l.Baseline, l.Callers) {
		if sent[l.kind[request]]++; l.touched[request] {
			touched[l.kind[request]]++
		}
	}
	var leads []time.Duration
	calls := 0
	for pos, call := range l.MadeFor(l.Baseline, l.Callers) {
		link := l.Links[pos]
		if calls++; link.Owner != None {
			leads = append(leads, call.Start-l.Sent(link.Owner))
		}
		if link.Tie.Certain() {
			sure[l.kind[link.Owner]]++
		}
	}
	if lead := stats.Sort(leads).Quantile(0.1); lead > Blur {
		l.lead = lead * 9 / 10
	}
	for kind := range l.traffic {
		l.Known[kind] = sure[kind] > 0
		// Connections that are kept open say nothing about who uses them.
		silent := calls == 0 || l.Proxy.TCP && calls*2 < slices.Max(sent) || sent[kind] == 0
		l.Callers[kind] = l.Callers[kind] && (silent || l.Known[kind] || touched[kind]*2 > sent[kind])
	}
	if l.Callers.Empty() {
		l.Callers = l.Direct()
	}
	if only := slices.Index(l.Callers, true); calls > 0 && only >= 0 && !slices.Contains(l.Callers[only+1:], true) {
		l.Known[only] = true
	}
}

// Lead is about how long a request takes to make its first call.
func (l *Lane) Lead() time.Duration { return l.lead }
