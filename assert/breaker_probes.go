package assert

import (
	"fmt"
	"time"

	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// BreakerProbes holds when a half-open breaker lets few calls through at once, and no sooner than its cooldown.
type BreakerProbes struct {
	Calls    `yaml:",inline"`
	Max      int           `yaml:"max" chaos:"positive" doc:"At most this many probes may be in flight at once."`
	Cooldown time.Duration `yaml:"cooldown" chaos:"positive" doc:"No probe may come sooner than this after the breaker opened."`
}

func (*BreakerProbes) name() string { return "breaker_probes" }

func (c *BreakerProbes) traits() traits {
	return traits{looksBack: true, longRun: inEveryPart, reach: c.Cooldown}
}

func (c *BreakerProbes) judge(ev *evaluation) finding {
	return ev.perBreaker(c.Calls, orEachWorker(c.judgeBreaker))
}

func (c *BreakerProbes) judgeBreaker(ev *evaluation, b *facts.Breaker) finding {
	periods := b.OpenPeriods()
	var objection finding
	var cited *facts.Call
	var cooldowns []time.Duration
	halfOpen, most, pressed := 0, 0, false
	for _, period := range periods {
		if period.Probe == nil || !ev.window.Has(period.HalfOpen.From) {
			continue
		}
		probing := b.Probing(period)
		f := worst(c.tooSoon(ev, period), c.tooMany(ev, period, probing))
		if period.InDoubt && f.decided() {
			continue
		}
		// A probe that the end of the faults let go shows nothing about slow probes, and asks for no more latency.
		if f.verdict == Inconclusive && period.Probe.To > ev.conditionsEnd-facts.ClockSlack {
			continue
		}
		halfOpen, most, pressed = halfOpen+1, max(most, probing.Together), pressed || probing.Pressed
		if period.Dated {
			cooldowns = append(cooldowns, period.HalfOpen.From-period.Opened)
		}
		if cited == nil || f.verdict.worseThan(objection.verdict) {
			objection, cited = f, period.Probe
		}
	}
	switch {
	case len(periods) == 0:
		return untested("No breaker on %s was seen to open, so it made no probes. Check breaker_opens first.", c.Proxy)
	case halfOpen == 0:
		return untested("Calls to %s stopped, and no probe came in this phase. Lengthen the phase beyond the cooldown.", c.Proxy)
	}
	ev.citeCall(cited)
	ev.count("trials", halfOpen)
	ev.count("peak_probes", most)
	seen := fmt.Sprintf("Half-open %s, the breaker on %s let at most %s through at once", format.Count(halfOpen, "time"), c.Proxy, format.Count(most, "call"))
	if sample := facts.Sorted(cooldowns); len(sample) > 0 {
		ev.measureTime("cooldown", sample.Min())
		seen += ", after being open for " + format.Range(sample.Min(), sample.Max())
	}
	switch {
	case objection.decided():
		return objection
	case c.Cooldown > 0 && len(cooldowns) == 0:
		return inconclusive("%s, but it opened while calls could not be seen, so its cooldown is unknown. Use an error, drop or hang fault.", seen)
	case c.Max > 0 && !pressed:
		return pass("%s. Each probe ended before the next request came; slow the calls to try them under pressure.", seen)
	}
	return pass("%s.", seen)
}

func (c *BreakerProbes) tooSoon(ev *evaluation, period facts.OpenPeriod) finding {
	open := period.HalfOpen.From - period.Opened
	if !period.Dated || open >= c.Cooldown-facts.ClockSlack {
		return finding{}
	}
	// The failure that opened it may have been noted late.
	lag := ev.RunnerExplains(facts.Span{From: period.Before.Sent, To: period.Opened}, c.Cooldown-open)
	return ev.excuse(lag, fail("A probe came %s after the breaker on %s opened, and should come no sooner than %s. Its cooldown is too short.",
		format.Duration(open), c.Proxy, format.Duration(c.Cooldown)))
}

func (c *BreakerProbes) tooMany(ev *evaluation, period facts.OpenPeriod, p facts.Probing) finding {
	switch {
	case c.Max == 0:
	case p.Together > c.Max:
		return fail("The half-open breaker on %s let %d calls through at once, and should let at most %d. It may allow more probes, or close without any.", c.Proxy, p.Together, c.Max)
	case p.Admitted > c.Max && (!p.Pressed || p.Waiting > c.Max):
		lag := ev.RunnerStalled(facts.Span{From: period.HalfOpen.From - facts.ReactionTime, To: period.HalfOpen.To})
		return ev.excuse(lag, inconclusive("The half-open breaker on %s let %s through, but they ended too fast to show how many it allows at once. Add latency to the fault.",
			c.Proxy, format.Count(p.Admitted, "request")))
	}
	return finding{}
}
