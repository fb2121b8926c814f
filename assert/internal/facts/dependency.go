package facts

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/history"
)

// Selection chooses calls through one proxy.
type Selection struct {
	Proxy string
	// Others are proxies whose calls count as those of Proxy.
	Others []string
	// Replica is empty for all of them.
	Replica string
	Filter  Filter
	// EachStatement makes a call of every statement to a database. Otherwise a whole try at a transaction is one call,
	// which is chosen if any of its statements is.
	EachStatement bool
	// WithCommitted also chooses each write whose commit the filter accepts.
	WithCommitted bool
}

// Filter chooses calls by what they ask for. Filters with one Key choose alike; the zero Filter chooses all.
type Filter struct {
	Key string
	// Call must accept the call, and Earlier some statement before it in its transaction. Either may be nil.
	Call, Earlier func(*history.Head) bool
}

type selectionKey struct {
	proxy, replica, filter       string
	eachStatement, withCommitted bool
}

// Dependency is the chosen calls through one proxy, and what is known of who made them.
type Dependency struct {
	*Run
	// Name is the proxy's.
	Name string
	// Worker is the ID of the one process whose calls these are, or 0; see [Dependency.Workers].
	Worker int32
	// Inbound means that the proxy stands in front of the target. Opaque means that a call is a whole connection,
	// whose content the proxy cannot read.
	Inbound, Opaque bool
	// Calls are in the order of their start.
	Calls []*Call
	// Callers is the traffic that may make these calls, and KnownCallers that which was seen to in the baseline.
	Callers, KnownCallers TrafficSet
	// Lead is about the least time that a request needs to make its first call.
	Lead time.Duration
	// HeadersLost means that the headers of some calls were not kept.
	HeadersLost bool
	// SeesConnects means that attempts to connect are among the calls, as they are for an intercepted service.
	SeesConnects bool

	routes []*Route
	// called marks, by Index, the requests that made a call or, where calls name nobody, may have.
	called []bool
	// noisy means that calls like those of requests also come when no request is in flight.
	noisy bool
	// busy and breakers are made when they are first needed.
	busy     *occupancy
	breakers []*Breaker
}

// Call is a call, and what is known of who made it.
type Call struct {
	*Wire
	// Request is the one that made it, as surely as Attribution says, or nil.
	Request     *Request
	Route       *Route
	Attribution Attribution
	// Replay means that it may be a client library's own repeat of a call that was cut on a reused connection.
	// A target that retries at once looks the same.
	Replay bool

	// ambiguous marks an attempt to connect that may be for another of its request's calls than the one before.
	ambiguous bool
}

// Attempt reports whether the target itself is sure to have asked for some work by it.
func (c *Call) Attempt() bool { return !c.Replay && !c.upkeep() && !c.ambiguous }

// Dependency returns the chosen calls. Equal selections share one result: do not change it.
func (r *Run) Dependency(s Selection) *Dependency {
	calls := r.CallsThrough(s.Proxy)
	for _, other := range s.Others {
		calls = slices.Concat(calls, r.CallsThrough(other))
		slices.SortStableFunc(calls, func(a, b *Wire) int { return cmp.Compare(a.From, b.From) })
	}
	hasStatements := slices.ContainsFunc(calls, (*Wire).hasSession)
	key := selectionKey{strings.Join(append([]string{s.Proxy}, s.Others...), "\n"), s.Replica, s.Filter.Key, s.EachStatement && hasStatements, s.WithCommitted && s.Filter.Key != ""}
	if known := r.dependencies[key]; known != nil {
		return known
	}
	if hasStatements && !s.EachStatement {
		calls = r.tries(calls)
	}
	proxy := r.ProxyNamed(s.Proxy)
	d := &Dependency{Run: r, Name: s.Proxy, Inbound: proxy.Inbound, Opaque: proxy.TCP}
	d.choose(calls, s)
	d.findBackground()
	if r.load != nil {
		d.inheritBackground(r.load.Dependency(s))
	}
	d.findCallers()
	d.attribute(Always, d.Callers)
	d.findReplays()
	d.findAmbiguousConnects()
	r.dependencies[key] = d
	return d
}

// Dependencies returns all calls of each proxy that the target calls.
func (r *Run) Dependencies() (all []*Dependency) {
	for _, proxy := range r.Proxies {
		if !proxy.Inbound {
			all = append(all, r.Dependency(Selection{Proxy: proxy.Name}))
		}
	}
	return all
}

func (d *Dependency) choose(wires []*Wire, s Selection) {
	accepts, acceptsEarlier, routeOf := memoize(s.Filter.Call), memoize(s.Filter.Earlier), memoize(d.routeFinder())
	matches := func(w *Wire) bool {
		return (accepts == nil || accepts(w.Head)) && (acceptsEarlier == nil ||
			w.inTransaction() && slices.ContainsFunc(w.session.earlier, func(e *Wire) bool { return acceptsEarlier(e.Head) }))
	}
	var calls []Call
	for _, w := range wires {
		if s.Replica != "" && w.Replica != s.Replica {
			continue
		}
		d.HeadersLost = d.HeadersLost || w.HeaderLost
		// A failed login may be all that shows of a call that would have matched.
		inPlaceOfMatch := !s.EachStatement && w.failedUpkeep()
		if matches(w) || slices.ContainsFunc(w.Statements(), matches) || s.WithCommitted && matches(w.finalStep()) || inPlaceOfMatch {
			d.SeesConnects = d.SeesConnects || w.Role() == history.Connect
			calls = append(calls, Call{Wire: w, Route: routeOf(w.Head)})
		}
	}
	d.Calls = make([]*Call, len(calls))
	for i := range calls {
		d.Calls[i] = &calls[i]
	}
}

// memoize saves work because equal heads are shared. It returns nil for nil.
func memoize[T any](f func(*history.Head) T) func(*history.Head) T {
	if f == nil {
		return nil
	}
	memo := map[*history.Head]T{}
	return func(head *history.Head) T {
		value, known := memo[head]
		if !known {
			value = f(head)
			if len(memo) < MaxMemo {
				memo[head] = value
			}
		}
		return value
	}
}

// subset returns a dependency with copies of the calls that keep accepts.
func (d *Dependency) subset(keep func(*Call) bool) *Dependency {
	part := *d
	part.Calls, part.busy, part.breakers = nil, nil, nil
	for _, call := range d.Calls {
		if keep(call) {
			part.Calls = append(part.Calls, new(*call))
		}
	}
	return &part
}

// Through returns the calls through one of its proxies.
func (d *Dependency) Through(proxy string) *Dependency {
	own := d.subset(func(call *Call) bool { return call.Proxy == proxy })
	own.Name = proxy
	return own
}

// Begun returns the calls that began in the span.
func (d *Dependency) Begun(s Span) []*Call { return during(d.Calls, (*Call).start, s) }

func (d *Dependency) filter(s Span, keep func(*Call) bool) iter.Seq[*Call] {
	return func(yield func(*Call) bool) {
		for _, call := range d.Begun(s) {
			if keep(call) && !yield(call) {
				return
			}
		}
	}
}

// MadeFor yields the calls that began in the span and that one of the chosen requests may have waited for.
func (d *Dependency) MadeFor(s Span, chosen TrafficSet) iter.Seq[*Call] {
	return d.filter(s, func(c *Call) bool { return c.Attribution != NoRequest && !c.foreign(chosen) })
}

// CausedBy yields the calls that began in the span and may be due to the chosen requests, even to one that is over.
func (d *Dependency) CausedBy(s Span, chosen TrafficSet) iter.Seq[*Call] {
	return d.filter(s, func(c *Call) bool { return !c.Background() && !c.foreign(chosen) })
}

// CountAttempts counts the attempts among what MadeFor yields.
func (d *Dependency) CountAttempts(s Span, chosen TrafficSet) int {
	n := 0
	for call := range d.MadeFor(s, chosen) {
		if call.Attempt() {
			n++
		}
	}
	return n
}

// CountCalls also counts the connects and logins that failed, which may or may not be attempts.
func (d *Dependency) CountCalls(s Span, chosen TrafficSet) int {
	n := 0
	for call := range d.MadeFor(s, chosen) {
		if call.Attempt() || call.Preliminary() {
			n++
		}
	}
	return n
}

// Called reports whether a request made a call or, where calls name nobody, may have.
func (d *Dependency) Called(request *Request) bool { return d.called[request.Index] }

// CertainlyCalled reports whether a call in a request's life is known to be its own.
func (d *Dependency) CertainlyCalled(request *Request) bool {
	return slices.ContainsFunc(d.Begun(Span{request.Sent, request.End + 1}), func(c *Call) bool { return c.Request == request && c.Attribution.Certain() })
}

// SharedBeyond reports whether traffic other than the chosen makes these calls too.
func (d *Dependency) SharedBeyond(chosen TrafficSet) bool {
	return !slices.Equal(d.Callers, d.Callers.And(chosen))
}

// HiddenBy returns a fault that kept calls from being seen at some time in the span, or nil.
func (d *Dependency) HiddenBy(s Span) *Fault {
	for i := range d.Faults {
		if fault := &d.Faults[i]; fault.Does.Has(Hides) && !d.SeesConnects && fault.Proxy == d.Name && fault.During.Overlaps(s) {
			return fault
		}
	}
	return nil
}

// Troubled reports whether a call was in trouble in the span, or could not be seen.
func (d *Dependency) Troubled(s Span) bool {
	return d.HiddenBy(s) != nil || slices.ContainsFunc(d.Begun(s), func(c *Call) bool { return c.Troubled })
}
