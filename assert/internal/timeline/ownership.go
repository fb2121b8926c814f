package timeline

import (
	"iter"
	"slices"

	"github.com/chaos/chaos/assert/history"
)

// Chatter reports whether a call is one of those that no request causes, such as a health check.
func (l *Lane) Chatter(pos int) bool {
	return l.Links[pos].Tie == Background && l.routes[l.Links[pos].Route].background
}

// Work yields the calls that began in the span and may be due to the chosen requests, even to one that is over.
func (l *Lane) Work(s Span, chosen Set) iter.Seq2[int, *history.Call] {
	return func(yield func(int, *history.Call) bool) {
		for pos, call := range l.Begun(s) {
			if !l.Chatter(pos) && !l.Foreign(l.Links[pos], chosen) && !yield(pos, call) {
				return
			}
		}
	}
}

// Only returns a lane of the calls that keep accepts, tied to requests as if there were no others.
func (l *Lane) Only(keep func(*history.Call) bool) *Lane {
	only := *l
	only.calls, only.Links, only.waiting = make([]int32, 0, len(l.calls)), make([]Link, 0, len(l.calls)), nil
	for pos, call := range l.Begun(Always) {
		if keep(call) {
			only.calls, only.Links = append(only.calls, l.calls[pos]), append(only.Links, l.Links[pos])
		}
	}
	only.tie(Always, only.Callers)
	return &only
}

// Ownership tells which request made a call, for checks that cannot do with a guess.
type Ownership struct {
	lane *Lane
	span Span
	// weakest is the weakest tie that the calls of the span bear out.
	weakest Tie
}

// Ownership trusts timing as far as all the calls of the span agree with it. Taking turns holds if every call follows
// promptly on a request of its own. Being alone in flight holds unless calls also come while no request is.
func (l *Lane) Ownership(s Span) Ownership {
	o := Ownership{lane: l, span: s, weakest: InTurn}
	for pos, call := range l.Work(s, l.Select()) {
		switch link := l.Links[pos]; link.Tie {
		case Background:
			o.weakest = Named
		case Extra:
			o.weakest = max(o.weakest, Sole)
		case InTurn:
			if wait := (Span{l.Sent(link.Owner), call.Start}); l.noisy || wait.Length()-l.Stalled(wait) > 2*l.lead+Reaction/2 {
				o.weakest = max(o.weakest, Sole)
			}
		}
	}
	return o
}

// Of returns the request that made the call at a position, or None.
func (o Ownership) Of(pos int) int32 {
	link := o.lane.Links[pos]
	if link.Tie == Named || link.Tie >= o.weakest && o.span.Has(o.lane.Call(pos).Start) {
		return link.Owner
	}
	return None
}

// InFlight counts the chosen requests that were in flight at some time in the span.
func (r *Run) InFlight(s Span, chosen Set) int {
	n := 0
	for request := range r.SentIn(Span{-Never, s.To}, chosen) {
		if r.Ended(request) >= s.From {
			n++
		}
	}
	return n
}

// Repeats tells for each route how many calls one request of the baseline made on it, at most. It is at least 1.
func (l *Lane) Repeats() []int {
	type visit struct{ request, route int32 }
	most, calls, own := slices.Repeat([]int{1}, len(l.routes)), make([]int, len(l.routes)), map[visit]int{}
	for pos := range l.MadeFor(l.Baseline, l.Callers) {
		link := l.Links[pos]
		if link.Replay {
			continue
		}
		if calls[link.Route]++; link.Tie.Certain() && len(own) < MaxMemo {
			own[visit{link.Owner, link.Route}]++
			most[link.Route] = max(most[link.Route], own[visit{link.Owner, link.Route}])
		}
	}
	touched := l.Usage(l.Baseline, l.Callers).Touched
	for route := range most {
		most[route] = max(most[route], Usage{Touched: touched, Calls: calls[route]}.FanOut())
	}
	return most
}
