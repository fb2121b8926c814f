package timeline

import (
	"iter"
	"net/http"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/stats"
)

// Filter chooses calls by what they ask for. Filters with one Key choose alike; the zero Filter chooses all.
type Filter struct {
	Key     string
	Matches func(*history.Head) bool
}

type laneKey struct{ proxy, replica, filter string }

// Lane is the chosen calls through one proxy, in the order of their start, and what is known of who made them.
// A call's position is its place in that order.
type Lane struct {
	*Run
	Proxy history.Proxy
	// Links has one entry for each call.
	Links []Link
	// Callers is the traffic that may make these calls, and Known that which was seen to in the baseline.
	Callers, Known Set
	// HeadersLost means that the headers of some calls were not kept.
	HeadersLost bool

	calls  []int32
	routes []route
	// touched marks the requests that made a call or, where calls name nobody, may have.
	touched []bool
	// lead is the least time that a request needs to make its call.
	lead time.Duration
	// noisy means that calls like those of requests also come when no request is in flight.
	noisy bool

	waiting, connected *Occupancy
}

// Link is what is known of one call.
type Link struct {
	// Owner is the request that made it, or None.
	Owner int32
	Route int32
	Tie   Tie
	// Replay marks what seems to be a client library's own repeat of a call that was cut on a reused connection.
	Replay bool
}

// Lane returns the calls through a proxy; with a replica's name, only through that one.
func (r *Run) Lane(proxy, replica string, filter Filter) *Lane {
	key := laneKey{proxy, replica, filter.Key}
	if r.lanes[key] != nil {
		return r.lanes[key]
	}
	l := &Lane{Run: r, Proxy: history.Proxy{Name: proxy}}
	if i := slices.IndexFunc(r.Proxies, func(p history.Proxy) bool { return p.Name == proxy }); i >= 0 {
		l.Proxy = r.Proxies[i]
	}
	l.choose(replica, filter)
	l.findBackground()
	l.findCallers()
	l.tie(Always, l.Callers)
	l.findReplays()
	r.lanes[key] = l
	return l
}

// CallsThrough returns the calls through a proxy in the order of their start.
func (r *Run) CallsThrough(proxy string) []int32 {
	if r.byProxy == nil {
		r.byProxy = map[string][]int32{}
		for i := range r.Calls {
			if head := r.Calls[i].Head; head != nil {
				r.byProxy[head.Proxy] = append(r.byProxy[head.Proxy], int32(i))
			}
		}
		for _, calls := range r.byProxy {
			sortBy(calls, r.callStart)
		}
	}
	return r.byProxy[proxy]
}

func (r *Run) callStart(call int32) Time { return r.Calls[call].Start }

func (l *Lane) choose(replica string, filter Filter) {
	routes := routeTable{lane: l, filter: filter, byHead: map[*history.Head]int32{}, byName: map[string]int32{}}
	all := l.CallsThrough(l.Proxy.Name)
	if replica == "" {
		l.calls, l.Links = make([]int32, 0, len(all)), make([]Link, 0, len(all))
	}
	for _, call := range all {
		head := l.Calls[call].Head
		if replica != "" && head.Replica != replica {
			continue
		}
		l.HeadersLost = l.HeadersLost || head.HeaderLost
		if route := routes.of(head); route != None {
			l.calls = append(l.calls, call)
			l.Links = append(l.Links, Link{Owner: None, Route: route})
		}
	}
}

// Index is the place in the history of the call at a position.
func (l *Lane) Index(pos int) int32 { return l.calls[pos] }

// Call returns the call at a position.
func (l *Lane) Call(pos int) *history.Call { return &l.Calls[l.calls[pos]] }

// Begun yields the positions and calls that began in the span.
func (l *Lane) Begun(s Span) iter.Seq2[int, *history.Call] {
	return func(yield func(int, *history.Call) bool) {
		from, to := between(l.calls, l.callStart, s)
		for pos := from; pos < to && yield(pos, l.Call(pos)); pos++ {
		}
	}
}

// MadeFor yields the calls that began in the span and may have been made for the chosen requests.
func (l *Lane) MadeFor(s Span, chosen Set) iter.Seq2[int, *history.Call] {
	return func(yield func(int, *history.Call) bool) {
		for pos, call := range l.Begun(s) {
			if l.Links[pos].Tie != Background && !l.Foreign(l.Links[pos], chosen) && !yield(pos, call) {
				return
			}
		}
	}
}

// Foreign reports whether a call is certain to belong to traffic that is not chosen.
func (l *Lane) Foreign(link Link, chosen Set) bool {
	return link.Tie.Certain() && !chosen[l.kind[link.Owner]]
}

// Attempts counts what MadeFor yields, without replays.
func (l *Lane) Attempts(s Span, chosen Set) int {
	n := 0
	for pos := range l.MadeFor(s, chosen) {
		if !l.Links[pos].Replay {
			n++
		}
	}
	return n
}

// Touched reports whether a request made a call or, where calls name nobody, may have.
func (l *Lane) Touched(request int32) bool { return l.touched[request] }

// Usage is how much some requests used a dependency.
type Usage struct{ Requests, Touched, Calls int }

// Usage counts the chosen requests that were sent in the span, and the calls that began in it.
func (l *Lane) Usage(s Span, chosen Set) Usage {
	u := Usage{Calls: l.Attempts(s, chosen)}
	for request := range l.SentIn(s, chosen.And(l.Callers)) {
		if u.Requests++; l.touched[request] {
			u.Touched++
		}
	}
	return u
}

// PerRequest is the number of calls for each request.
func (u Usage) PerRequest() float64 { return stats.Ratio(u.Calls, u.Requests) }

// FanOut is the number of calls of a request that makes any, rounded up. It allows for calls across the span's ends.
func (u Usage) FanOut() int {
	if u.Touched == 0 {
		return 1
	}
	return max(1, stats.Rank(1, stats.Ratio(u.Calls-1, u.Touched)-0.1))
}

// Pooled reports whether the proxy sees only connections that each carry the calls of many requests.
func (l *Lane) Pooled() bool {
	if !l.Proxy.TCP {
		return false
	}
	base := l.Usage(l.Baseline, l.Known)
	return base.Touched < 3 || base.Touched*2 <= base.Requests
}

// Used reports whether the target went through a proxy before anything was injected.
func (r *Run) Used(proxy string) bool {
	calls := r.CallsThrough(proxy)
	return len(calls) > 0 && r.callStart(calls[0]) < r.FirstDisturbance()
}

// Count is the number of calls that began in the span.
func (l *Lane) Count(s Span) int {
	from, to := between(l.calls, l.callStart, s)
	return to - from
}

// Succeeded reports whether the caller got the dependency's own answer, and that was no sign of trouble.
func (l *Lane) Succeeded(call *history.Call) bool {
	if l.HitBy(call, "error", "corrupt", "truncate", "drop") || call.Outcome == history.UpstreamError {
		return false
	}
	whole := call.Outcome == history.CallAnswered || !Hit(call)
	if l.Proxy.TCP {
		return whole
	}
	return whole && call.Status > 0 && call.Status < 500 &&
		call.Status != http.StatusTooManyRequests && call.Status != http.StatusRequestTimeout
}

// Troubled reports whether a fault hit a call, or it failed by itself.
func (l *Lane) Troubled(call *history.Call) bool {
	if call.Outcome == history.CallOpen {
		return Hit(call) || call.Status == 0 && !l.Proxy.TCP && l.CallSpan(call).Length() > time.Second
	}
	return Hit(call) || !l.Succeeded(call)
}

// Hidden returns a fault that kept calls from being seen at some time in the span.
func (l *Lane) Hidden(s Span) (history.Fault, bool) {
	for _, fault := range l.Faults {
		if fault.Proxy == l.Proxy.Name && l.Close(fault.Span).Overlaps(s) && Hides(fault) {
			return fault, true
		}
	}
	return history.Fault{}, false
}

// Provoked reports whether a call was in trouble in the span, or could not be seen.
func (l *Lane) Provoked(s Span) bool {
	if _, hidden := l.Hidden(s); hidden {
		return true
	}
	for _, call := range l.Begun(s) {
		if l.Troubled(call) {
			return true
		}
	}
	return false
}
