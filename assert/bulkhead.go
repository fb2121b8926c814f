package assert

import (
	"cmp"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// BulkheadHolds holds when demand went past the limit and calls in flight did not.
type BulkheadHolds struct {
	Calls         `yaml:",inline"`
	MaxConcurrent int `yaml:"max_concurrent" chaos:"required,positive" doc:"At most this many calls may be in flight at once, per replica or worker."`

	Replicas []string `yaml:"replicas" chaos:"ref=proxy" doc:"The proxies of the dependency's other instances, which share its load. The limit is for each."`
}

func (*BulkheadHolds) name() string { return "bulkhead_holds" }

func (*BulkheadHolds) traits() traits { return traits{longRun: inEveryPart} }

// Validate refuses replicas that would be counted twice.
func (c *BulkheadHolds) Validate() error { return c.validateReplicas(c.Replicas) }

func (c *BulkheadHolds) judge(ev *evaluation) finding {
	return ev.perReplica(c.Calls, c.judgeReplica, c.Replicas...)
}

// pools divides the calls by the instance that they went to, and by the worker that made them.
func (c *BulkheadHolds) pools(ev *evaluation, d *facts.Dependency) (pools []*facts.Dependency) {
	for _, proxy := range append([]string{c.Proxy}, c.Replicas...) {
		own := d.Through(proxy)
		if workers := own.Workers(ev.window.To); workers != nil {
			pools = append(pools, workers...)
			ev.count("workers", len(workers))
		} else {
			pools = append(pools, own)
		}
	}
	return pools
}

func (c *BulkheadHolds) judgeReplica(ev *evaluation, d *facts.Dependency) finding {
	chosen := ev.Select(c.Traffic...)
	inFlight, _ := d.Concurrency(ev.window, chosen)
	total, _ := inFlight.Peak()
	// A service that keeps to the limit as a whole needs no look at its workers.
	pools := []*facts.Dependency{d}
	if total > c.MaxConcurrent {
		pools = c.pools(ev, d)
	}
	busiest := c.busiest(ev, pools, chosen)
	ev.count("peak_concurrent", busiest.peak)
	if busiest.peak > 0 {
		ev.citeSpan(facts.Span{From: busiest.at, To: busiest.at + facts.ReactionTime})
	}
	if busiest.peak > c.MaxConcurrent {
		return cmp.Or(ev.otherTraffic(d, chosen), unlessWorkersUnclear(d, ev.window.To, c.exceeded(ev, busiest)))
	}
	b := d.Breaker(chosen)
	if objection := tooFewCallers(b); objection.decided() {
		return objection
	}
	// Demand beyond the limits of all workers together is beyond that of at least one.
	limit := c.MaxConcurrent * len(pools)
	demand := b.Demand(facts.Span{From: ev.window.From, To: breakerFreeUntil(ev, b, total < limit)}, inFlight)
	ev.count("demand", demand)
	switch {
	// A place that is handed on overlaps for a moment, but not for a tenth of the time.
	case busiest.possiblyOver > ev.window.Length()/10:
		return ev.excuse(ev.RunnerStalled(ev.window), inconclusive("More than %d calls to %s seemed to be in flight for %s in all, but each time too briefly to be sure. Make the calls slower.",
			c.MaxConcurrent, c.Proxy, format.Duration(busiest.possiblyOver)))
	case demand <= limit:
		return ev.excuse(ev.outage(), untested("Requests were not seen to want more than %s to %s at once, so the limit of %d%s was not tested. Raise the rate or the latency, and keep the breaker closed.",
			format.Count(max(demand, 1), "call"), c.Proxy, c.MaxConcurrent, c.inEach(pools)))
	case len(pools) > 1:
		return pass("Requests wanted %d calls to %s at once, and at most %d were in flight%s, %d in all.", demand, c.Proxy, busiest.peak, c.inEach(pools), total)
	}
	return pass("Requests wanted %d calls to %s at once, and at most %d were in flight.", demand, c.Proxy, total)
}

func (c *BulkheadHolds) inEach(pools []*facts.Dependency) string {
	switch {
	case len(pools) == 1:
		return ""
	case len(c.Replicas) > 0:
		return " in each of " + format.Count(len(pools), "pool")
	}
	return " in each of " + format.Count(len(pools), "worker")
}

// crowding is how far the busiest of some pools went.
type crowding struct {
	proxy  string
	worker int32
	peak   int
	at     history.Time
	// possiblyOver is the longest that any pool may have been over the limit.
	possiblyOver time.Duration
}

func (c *BulkheadHolds) busiest(ev *evaluation, pools []*facts.Dependency, chosen facts.TrafficSet) (most crowding) {
	for _, pool := range pools {
		certain, possible := pool.Concurrency(ev.window, chosen)
		if peak, at := certain.Peak(); peak > most.peak {
			most.proxy, most.worker, most.peak, most.at = pool.Name, pool.Worker, peak, at
		}
		most.possiblyOver = max(most.possiblyOver, possible.Above(c.MaxConcurrent))
	}
	return most
}

func (c *BulkheadHolds) exceeded(ev *evaluation, busiest crowding) finding {
	f := fail("%d calls to %s were in flight after %s, and at most %d should be. The target seems to have no limit or a higher one, or to leave abandoned calls connected.",
		busiest.peak, busiest.proxy, ev.since(busiest.at), c.MaxConcurrent)
	if busiest.worker != 0 {
		f.message = ev.workerName(busiest.worker) + ": " + f.message
	}
	return f
}

// breakerFreeUntil is how long a breaker cannot be what keeps requests from calling. While the limit is not reached,
// any pause in the calls may be a breaker's.
func breakerFreeUntil(ev *evaluation, b *facts.Breaker, belowLimit bool) history.Time {
	until := ev.window.To
	mayBeOpen := func(p facts.QuietPeriod) bool { return p.To >= ev.window.From && (p.Open() || belowLimit) }
	if !slices.ContainsFunc(b.QuietPeriods(facts.Span{From: ev.Baseline.To, To: until}), mayBeOpen) {
		return until
	}
	if b.OpenAt(ev.window.From) {
		return ev.window.From
	}
	for call := range b.CausedBy(ev.window, b.Callers) {
		if call.Troubled {
			until = min(until, call.To)
		}
	}
	return until
}
