package facts

import (
	"slices"
	"time"
)

// Gauge counts spans that overlap.
type Gauge struct{ starts, ends Moments }

// NewGauge leaves out empty spans.
func NewGauge(spans []Span) Gauge {
	var g Gauge
	for _, s := range spans {
		if s.To > s.From {
			g.starts, g.ends = append(g.starts, s.From), append(g.ends, s.To)
		}
	}
	slices.Sort(g.starts)
	slices.Sort(g.ends)
	return g
}

// At counts the spans that have t.
func (g Gauge) At(t Time) int { return g.starts.In(Until(t+1)) - g.ends.In(Until(t+1)) }

// Peak returns the highest count, and when it was first reached.
func (g Gauge) Peak() (peak int, at Time) {
	ended := 0
	for i, start := range g.starts {
		for ended < len(g.ends) && g.ends[ended] <= start {
			ended++
		}
		if i+1-ended > peak {
			peak, at = i+1-ended, start
		}
	}
	return peak, at
}

// Above is how long the count was over a limit.
func (g Gauge) Above(limit int) (total time.Duration) {
	// The count is over the limit from the start of a span until all but that many of those begun so far have ended.
	for i := limit; i < len(g.starts); i++ {
		until := g.ends[i-limit]
		if i+1 < len(g.starts) {
			until = min(until, g.starts[i+1])
		}
		total += max(0, until-g.starts[i])
	}
	return total
}

// Occupied is the time in which a call was certainly in flight. The proxy notes the end after the caller has
// given the place to another call, and much later if the caller hangs up in the background.
func (r *Run) Occupied(call *Call) Span {
	end := call.To - ClockSlack
	switch holds := call.Holds(); {
	case call.Ending == StillOpen:
		return call.Span
	case call.Ending == CallerLeft:
		end = call.To - ReactionTime
	case len(holds) > 0 && holds[len(holds)-1].Released:
		end = max(end, holds[len(holds)-1].End)
	}
	return Span{call.From, max(call.From, end-r.RunnerStalled(call.Span))}
}

// takesPlace is false for the later commands of a pipeline, which share the first one's place in a pool.
func (c *Call) takesPlace() bool { return c.session == nil || !c.session.batched }

// Concurrency counts the calls in flight within the span: those that certainly were, and those that may have been.
func (d *Dependency) Concurrency(s Span, chosen TrafficSet) (certain, possible Gauge) {
	var occupied, open []Span
	for call := range d.CausedBy(Until(s.To), chosen) {
		if call.takesPlace() && call.To > s.From {
			occupied, open = append(occupied, d.Occupied(call).Clip(s)), append(open, call.Clip(s))
		}
	}
	return NewGauge(occupied), NewGauge(open)
}

// occupancy tells how full the target's pool may have been. It takes all traffic, since all of it shares the pool.
type occupancy struct {
	// waiting counts the requests that called and are in flight, and connected the calls.
	waiting, connected level
}

// level is how many things are under way at a time, and the most that the target was seen to allow.
type level struct {
	Gauge
	most int
}

func (l level) full(t Time) bool { return l.At(t) >= l.most }

func (d *Dependency) occupancy() *occupancy {
	if d.busy == nil {
		var requests, calls []Span
		for request := range d.SentIn(Always, d.Callers) {
			if d.Called(request) {
				requests = append(requests, request.Life())
			}
		}
		for call := range d.MadeFor(Always, d.Select()) {
			calls = append(calls, call.Span)
		}
		d.busy = &occupancy{newLevel(requests), newLevel(calls)}
	}
	return d.busy
}

// newLevel counts towards the most only what clearly overlapped, and not a place that was handed on.
func newLevel(spans []Span) level {
	shortened := make([]Span, len(spans))
	for i, s := range spans {
		shortened[i] = Span{s.From, s.To - ReactionTime}
	}
	l, lasting := level{Gauge: NewGauge(spans), most: 1}, NewGauge(shortened)
	for _, s := range spans {
		count := lasting.At(s.From)
		if s.Length() <= ReactionTime {
			count++
		}
		l.most = max(l.most, count)
	}
	return l
}

// Demand is the most calls that were wanted at once in the span: those in flight, and one for each request that went
// without a call during the life of one of them. It is never below the gauge's peak.
func (b *Breaker) Demand(s Span, inFlight Gauge) int {
	var sent, begun Moments
	for _, step := range b.Steps(s) {
		if step.Outcome != Broken {
			sent = append(sent, step.Sent)
		}
	}
	for call := range b.CausedBy(s, b.Chosen) {
		begun = append(begun, call.From)
	}
	demand, _ := inFlight.Peak()
	share := b.Usual.Share()
	for call := range b.CausedBy(Until(s.To), b.Chosen) {
		life := b.Occupied(call).Clip(s)
		// The last requests have not had the time to call.
		came := sent.In(Span{life.From, life.To - 2*b.Lead - ReactionTime - b.RunnerStalled(life)})
		if came > 0 {
			wanted := int(float64(came) * (share - Chance(share, came, b.Usual.Requests)))
			demand = max(demand, inFlight.At(life.To-1)+wanted-begun.In(Span{life.From + 1, life.To}))
		}
	}
	return demand
}
