package facts

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
)

// Route is what calls have in common that ask for the same thing about different records.
type Route struct {
	// Name is what [history.Head.Operation] gives.
	Name string
	// Background means that those of its calls that name no request are not made for any: health checks, or the
	// calls of other clients.
	Background bool

	index int
	// hasHeaders means that its calls carry the id of a request either always or never.
	hasHeaders bool
}

// Background reports whether it is one of the calls that no request causes, such as a health check.
func (c *Call) Background() bool { return c.Attribution == NoRequest && c.Route.Background }

func (d *Dependency) routeFinder() func(*history.Head) *Route {
	byName := map[string]*Route{}
	return func(head *history.Head) *Route {
		name := head.Operation()
		if byName[name] == nil {
			byName[name] = &Route{Name: name, index: len(d.routes), hasHeaders: head.Method != ""}
			d.routes = append(d.routes, byName[name])
		}
		return byName[name]
	}
}

// routeCalls counts the calls on a route. Of those that are nameless, idle came while no request was in flight.
type routeCalls struct{ named, nameless, idle int }

func (c routeCalls) all() int { return c.named + c.nameless }

// findBackground judges a route by the baseline, or by the whole run if the baseline lacks it.
func (d *Dependency) findBackground() {
	if len(d.Requests) == 0 {
		// The target's own work is all that there is to judge.
		return
	}
	inBaseline, inRun := make([]routeCalls, len(d.routes)), make([]routeCalls, len(d.routes))
	requests, busiest := d.InFlight(Always, d.Direct(), nil), 0
	for _, call := range d.Calls {
		count := &inRun[call.Route.index]
		if d.Baseline.Has(call.From) {
			count = &inBaseline[call.Route.index]
			busiest = max(busiest, count.all()+1)
		}
		if call.named != 0 {
			count.named++
			continue
		}
		count.nameless++
		if requests.LastEnd(call.From) < call.From {
			count.idle++
		}
	}
	onlySource := len(d.Traffic) == 1 && (d.Traffic[0].Kind == history.HTTPTraffic || d.Traffic[0].Kind == history.GRPCTraffic)
	polled := d.polledRoutes(func(r *Route) bool { return inBaseline[r.index].all() < busiest })
	for i, route := range d.routes {
		count, seen := inBaseline[i], inBaseline[i].all() > 0
		if !seen {
			count = inRun[i]
		}
		// Where every request carries an id and the target passes it on, a call without one is somebody else's.
		othersCall := seen && onlySource && route.hasHeaders && count.named > 0 && count.nameless > 0
		route.Background = othersCall || polled[route] || count.idle > 0 && count.idle*2 >= count.nameless
		// One call in fifty is let off, since a request's end may be noted before the start of its last call.
		d.noisy = d.noisy || seen && !route.Background && count.idle*50 > count.nameless
	}
}

// polledRoutes finds the candidates that are called on a timer. Under steady load some request is always in flight,
// so a poller gives itself away only by its beat. Each worker has a timer of its own.
func (d *Dependency) polledRoutes(candidate func(*Route) bool) map[*Route]bool {
	type timer struct {
		route   *Route
		replica string
		worker  int32
	}
	starts := map[timer]Moments{}
	for _, call := range d.Calls {
		if key := (timer{call.Route, call.Replica, call.Worker}); call.named == 0 && candidate(call.Route) {
			starts[key] = append(starts[key], call.From)
		}
	}
	votes, polled := map[*Route]int{}, map[*Route]bool{}
	for key, moments := range starts {
		if beat := steadyBeat(moments, d.FirstDisturbance()); beat > 0 && !d.trafficHasPace(beat) {
			votes[key.route]++
		} else if len(moments) > minBeats {
			votes[key.route]--
		}
		polled[key.route] = votes[key.route] > 0
	}
	return polled
}

// minBeats is the fewest equal gaps between calls that chance does not give.
const minBeats = 3

// steadyBeat returns the gap between calls that came evenly before the disturbance and were not hurried by it, or 0.
func steadyBeat(starts Moments, disturbed Time) time.Duration {
	if len(starts) <= minBeats || starts[0] >= disturbed {
		return 0
	}
	gaps := make([]time.Duration, len(starts)-1)
	for i := range gaps {
		gaps[i] = starts[i+1] - starts[i]
	}
	healthy := Sorted(slices.Clone(gaps[:max(minBeats, starts.In(Until(disturbed))-1)]))
	beat := healthy.Median()
	// A fault can slow a poller that waits for its answer, but only retries make gaps shorter.
	if beat < 2*ClockSlack || !sameBeat(healthy.Quantile(0.2), beat) || !sameBeat(healthy.Quantile(0.6), beat) || Sorted(gaps).Quantile(0.1) < beat/2 {
		return 0
	}
	return beat
}

// sameBeat allows a tenth, for timers that drift by the time that each call takes.
func sameBeat(gap, beat time.Duration) bool { return (gap - beat).Abs() <= beat/10 }

// trafficHasPace reports whether some traffic's requests come at that beat, so that they could cause the calls.
func (d *Dependency) trafficHasPace(beat time.Duration) bool {
	return slices.ContainsFunc(d.Traffic, func(t *Traffic) bool {
		requests := d.Load(d.Baseline, d.Select(t.Name)).Due
		if requests == 0 {
			return false
		}
		expected := float64(d.Baseline.Length()) / float64(beat)
		return float64(requests) >= expected*0.9-1 && float64(requests) <= expected*1.1+1
	})
}

// inheritBackground lets a serial run, whose baseline is short, know the pollers that the load showed.
func (d *Dependency) inheritBackground(load *Dependency) {
	background := map[string]bool{}
	for _, route := range load.routes {
		background[route.Name] = route.Background
	}
	for _, route := range d.routes {
		route.Background = route.Background || background[route.Name]
	}
}

// findReplays follows Go's transport, which at once repeats a harmless call that is cut on a reused connection.
func (d *Dependency) findReplays() {
	type sameCall struct {
		content uint64
		named   int32
	}
	cut := map[sameCall][]Time{}
	for _, call := range d.Calls {
		replayable := call.reused && call.Status == 0 && (call.Ending == Cut || call.Ending == UpstreamFailed) &&
			call.HasHeaders() && (call.Role() == history.Read || call.IdempotencyKey != 0)
		if len(cut) == 0 && !replayable {
			continue
		}
		key := sameCall{call.Content, call.named}
		ends := cut[key]
		for len(ends) > 0 && d.running(Span{ends[0], call.From}) > ClockSlack {
			ends = ends[1:]
		}
		if len(ends) > 0 && ends[0] <= call.From+ClockSlack {
			call.Replay, ends = true, ends[1:]
		}
		if replayable {
			ends = append(ends, call.To)
		}
		cut[key] = ends
		if len(ends) == 0 {
			delete(cut, key)
		}
	}
}

// findAmbiguousConnects marks the attempts to connect, where a healthy request makes several calls.
func (d *Dependency) findAmbiguousConnects() {
	if !d.SeesConnects || d.Usage(d.Baseline, d.Callers).FanOut() == 1 {
		return
	}
	for _, call := range d.Calls {
		call.ambiguous = call.Role() == history.Connect
	}
}
