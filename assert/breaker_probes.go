package assert

import (
	"fmt"
	"time"

	"github.com/chaos/chaos/assert/internal/breaker"
	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/stats"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// BreakerProbes holds when a half-open breaker lets few calls through at once, and no sooner than its cooldown.
type BreakerProbes struct {
	Calls    `yaml:",inline"`
	Max      int           `yaml:"max" chaos:"positive" doc:"At most this many probes may be in flight at once."`
	Cooldown time.Duration `yaml:"cooldown" chaos:"positive" doc:"No probe may come sooner than this after the breaker opened."`
}

func (*BreakerProbes) name() string { return "breaker_probes" }

func (c *BreakerProbes) judge(q *inquiry) finding { return q.perReplica(c.Calls, c.judgeLane) }

func (c *BreakerProbes) judgeLane(q *inquiry, lane *timeline.Lane) finding {
	flow, objection := q.flow(lane, c.Traffic)
	if objection.decided() {
		return objection
	}
	openings := flow.Openings()
	var findings []finding
	var cooldowns []time.Duration
	trials, most, pressed := 0, 0, false
	for _, o := range openings {
		if o.Probe < 0 || !q.window.Has(o.Trial.From) {
			continue
		}
		t := measureTrial(flow, o)
		f := worst(c.tooSoon(q, o), c.tooMany(q, t))
		// A probe that the end of the faults let go shows nothing about slow probes, and asks for no more latency.
		if f.verdict == Inconclusive && q.CallSpan(lane.Call(o.Probe)).To > q.change-timeline.Blur {
			continue
		}
		trials, most, pressed = trials+1, max(most, t.together), pressed || t.pressed
		if o.Dated {
			cooldowns = append(cooldowns, o.Trial.From-o.Since)
		}
		if f.verdict.severity() > worst(findings...).verdict.severity() {
			findings, q.evidence = []finding{f}, Evidence{}
			q.citeCall(lane, o.Probe)
		} else if trials == 1 {
			q.citeCall(lane, o.Probe)
		}
	}
	switch {
	case len(openings) == 0:
		return unsure("No breaker on %s was seen to open, so it made no probes. Check breaker_opens first.", c.Proxy)
	case trials == 0:
		return unsure("The breaker on %s opened, but made no probe in this phase. Lengthen the phase beyond the cooldown.", c.Proxy)
	}
	q.count("trials", trials)
	q.count("peak_probes", most)
	measured := fmt.Sprintf("In %s, the breaker on %s let at most %s through at once", say.Count(trials, "trial"), c.Proxy, say.Count(most, "call"))
	if sample := stats.Sort(cooldowns); len(sample) > 0 {
		q.measureTime("cooldown", sample.Min())
		measured += ", after being open for " + say.Range(sample.Min(), sample.Max())
	}
	switch {
	case len(findings) > 0:
		return findings[0]
	case c.Cooldown > 0 && len(cooldowns) == 0:
		return unsure("%s, but it opened while calls could not be seen, so its cooldown is unknown. Use an error, drop or hang fault.", measured)
	case c.Max > 0 && !pressed:
		return pass("%s. Each probe ended before the next request came; slow the calls to try them under pressure.", measured)
	}
	return pass("%s.", measured)
}

// probing is what happened while a breaker was half-open.
type probing struct {
	timeline.Span
	// together is the most calls that were certainly in flight at once. Of the admitted requests, up to waiting were.
	together, admitted, waiting int
	// pressed means that a request was turned away while one that probed was in flight.
	pressed bool
}

func measureTrial(flow *breaker.Flow, o breaker.Opening) probing {
	var probes timeline.Gauge
	for pos, call := range flow.MadeFor(o.Trial, flow.Chosen) {
		busy := flow.Occupied(call)
		// A probe that was given up and left connected holds no place.
		if owner := flow.Links[pos].Owner; owner != timeline.None {
			busy.To = min(busy.To, flow.Ended(owner)-timeline.Blur)
		}
		probes.Add(busy)
	}
	probes.Seal()
	t := probing{Span: o.Trial}
	t.together, _ = probes.Peak(o.Trial)
	t.together = max(t.together, 1)
	var busyUntil timeline.Time
	var requests timeline.Gauge
	for request, mark := range flow.Steps(timeline.Span{From: o.To, To: o.Trial.To}) {
		if mark == breaker.Called {
			t.admitted, busyUntil = t.admitted+1, max(busyUntil, flow.Ended(request))
			requests.Add(flow.Life(request))
		} else if mark == breaker.Quiet && flow.Sent(request) < busyUntil {
			t.pressed = true
		}
	}
	requests.Seal()
	t.waiting, _ = requests.Peak(timeline.Always)
	return t
}

func (c *BreakerProbes) tooSoon(q *inquiry, o breaker.Opening) finding {
	open := o.Trial.From - o.Since
	if !o.Dated || open >= c.Cooldown-timeline.Blur {
		return finding{}
	}
	// The failure that opened it may have been noted late.
	noted := timeline.Span{From: q.Sent(o.Before), To: o.Since}
	return q.stalled(q.Excuse(noted, c.Cooldown-open), fail("A probe came %s after the breaker on %s opened, and should come no sooner than %s. Its cooldown is too short.",
		say.Time(open), c.Proxy, say.Time(c.Cooldown)))
}

func (c *BreakerProbes) tooMany(q *inquiry, t probing) finding {
	switch {
	case c.Max == 0:
	case t.together > c.Max:
		return fail("The half-open breaker on %s let %d calls through at once, and should let at most %d. It may allow more probes, or close without any.", c.Proxy, t.together, c.Max)
	case t.admitted > c.Max && (!t.pressed || t.waiting > c.Max):
		return q.stalled(q.Stalled(timeline.Span{From: t.From - timeline.Reaction, To: t.To}),
			unsure("The half-open breaker on %s let %s through, but they ended too fast to show how many it allows at once. Add latency to the fault.", c.Proxy, say.Count(t.admitted, "request")))
	}
	return finding{}
}
