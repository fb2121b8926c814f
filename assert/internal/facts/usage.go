package facts

// MinCallers is how many requests of the baseline must have called, to show what calling looks like.
const MinCallers = 3

// Usage is how much some requests used a dependency.
type Usage struct {
	// Calling of the Requests made the Calls.
	Requests, Calling, Calls int
}

// Usage counts the chosen requests that were sent in the span, and the attempts that began in it.
func (d *Dependency) Usage(s Span, chosen TrafficSet) Usage {
	var u Usage
	byID := false
	for call := range d.MadeFor(s, chosen) {
		byID = byID || call.Attribution == ByID
		if call.Attempt() {
			u.Calls++
		}
	}
	for request := range d.SentIn(s, chosen.And(d.Callers)) {
		u.Requests++
		if d.Called(request) {
			u.Calling++
		}
	}
	if !byID {
		// Overlapping requests may all have made one call, but only one did. The last may call after the span's end.
		u.Calling = min(u.Calling, u.Calls+1)
	}
	return u
}

// Share is the fraction of requests that called.
func (u Usage) Share() float64 { return Ratio(u.Calling, u.Requests) }

// AlwaysCalls is false where a cache, or another instance, serves some requests. One request in twenty is let off,
// since calls fall across the ends of a span.
func (u Usage) AlwaysCalls() bool { return u.Calling > 0 && u.Calling >= u.Requests*19/20 }

// PerRequest is the number of calls for each request.
func (u Usage) PerRequest() float64 { return Ratio(u.Calls, u.Requests) }

// FanOut is the number of calls of a request that makes any, rounded up. It allows for calls across the span's ends.
func (u Usage) FanOut() int { return max(1, Rank(1, Ratio(u.Calls-1, u.Calling)-0.1)) }

// Pooled reports whether the proxy sees only connections that each carry the calls of many requests.
func (d *Dependency) Pooled() bool {
	if !d.Opaque {
		return false
	}
	usual := d.Usage(d.Baseline, d.KnownCallers)
	return usual.Calling < MinCallers || usual.Calling*2 <= usual.Requests
}

// routeUsage is how a healthy request uses a route.
type routeUsage struct {
	// calls is the most that one makes on it, at least 1. repeats means that it makes the very same call twice.
	calls   int
	repeats bool
}

// routeUsages reads the baseline, and has an entry for every route.
func (d *Dependency) routeUsages() map[*Route]routeUsage {
	type visit struct {
		request *Request
		route   *Route
		content uint64
	}
	usages, totals := map[*Route]routeUsage{}, map[*Route]int{}
	own, seen := map[visit]int{}, map[visit]bool{}
	for call := range d.MadeFor(d.Baseline, d.Callers) {
		if !call.Attempt() {
			continue
		}
		totals[call.Route]++
		if call.Attribution.Certain() && len(seen) < MaxMemo {
			onRoute, same := visit{call.Request, call.Route, 0}, visit{call.Request, call.Route, call.Content}
			own[onRoute]++
			usage := usages[call.Route]
			usages[call.Route] = routeUsage{max(usage.calls, own[onRoute]), usage.repeats || seen[same]}
			seen[same] = seen[same] || call.Succeeded
		}
	}
	calling := d.Usage(d.Baseline, d.Callers).Calling
	for _, route := range d.routes {
		usage := usages[route]
		usage.calls = max(usage.calls, Usage{Calling: calling, Calls: totals[route]}.FanOut())
		usages[route] = usage
	}
	return usages
}
