package assert

import (
	"fmt"
	"time"

	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// pausesReported is how many of a request's pauses get a figure, so that endless retries do not flood a report.
const pausesReported = 5

func (r *retryEvidence) measurePauses() {
	r.pauses = r.Attempts.Backoff()
	for i, pauses := range r.pauses.ByRetry[:min(len(r.pauses.ByRetry), pausesReported)] {
		r.ev.measureTime(fmt.Sprintf("pause_%d", i+1), pauses.Median())
	}
}

// pauseClaim is something that the pauses between attempts should show.
type pauseClaim struct {
	key   string
	shown facts.Shown
	// sample counts the requests that it rests on, each of which made at least that many attempts.
	sample, attempts int
	// seen is what was measured, and flaw what follows from that if the claim is false.
	seen, flaw string
}

func (r *retryEvidence) backoff() finding {
	if !r.Retries.Backoff {
		return finding{}
	}
	return r.weigh(pauseClaim{
		key: "backoff", shown: r.pauses.Grows(), sample: len(r.pauses.First), attempts: 3,
		seen: fmt.Sprintf("The median pause was %s before the first retry and %s before the last", format.Duration(r.pauses.First.Median()), format.Duration(r.pauses.Last.Median())),
		flaw: "so the pauses do not grow. The target seems to wait a fixed time, or to cap it too low",
	})
}

func (r *retryEvidence) jitter() finding {
	if !r.Jitter {
		return finding{}
	}
	pauses := r.pauses.JitterSample()
	return r.weigh(pauseClaim{
		key: "jitter", shown: r.pauses.Varies(), sample: len(pauses), attempts: 2,
		seen: "The pauses before one and the same retry were " + format.Range(pauses.Quantile(0.1), pauses.Quantile(0.9)),
		flaw: "so requests that fail together retry together. The target seems to have no jitter",
	})
}

// leastPauses keeps one short pause, which jitter can give, from deciding a median.
const leastPauses = 5

func (r *retryEvidence) longEnough() finding {
	if r.MinPause == 0 {
		return finding{}
	}
	// A busy machine lengthens a pause, so a pass must rest on what is left without that.
	// It shortens one only if the runner notes the end of the attempt before it late.
	var lengths, own, longest []time.Duration
	for _, series := range r.Series {
		since := series.Life.From
		for pause := range r.Pauses(series) {
			if pause.Asked == 0 {
				_, starved := r.ev.Starved(pause.Span)
				lengths, own = append(lengths, pause.Length()), append(own, pause.Length()-max(starved, r.ev.RunnerStalled(pause.Span)))
				longest = append(longest, pause.Length()+r.ev.RunnerStalled(facts.Span{From: since, To: pause.From}))
			}
			since = pause.To
		}
	}
	switch {
	case len(lengths) < leastPauses && len(r.Unattributed) > 0:
		return r.unknownCallers()
	case len(lengths) < leastPauses:
		return untested("min_pause needs %d pauses between attempts on %s, and there were %d. Fail every call, without Retry-After, and for longer.", leastPauses, r.Proxy, len(lengths))
	}
	r.cite(r.Longest)
	median := facts.Sorted(lengths).Median()
	if median < r.MinPause {
		f := fail("The median pause between attempts on %s was %s, and should be at least %s.", r.Proxy, format.Duration(median), format.Duration(r.MinPause))
		f.stands = facts.Sorted(longest).Median() < r.MinPause
		return r.ev.provisional(f)
	}
	if facts.Sorted(own).Median() < r.MinPause {
		return inconclusive("The median pause between attempts on %s was %s, but the machine was busy enough to have caused that. Run it again on a less busy machine.", r.Proxy, format.Duration(median))
	}
	return r.ev.provisional(pass("The median pause between attempts on %s was %s.", r.Proxy, format.Duration(median)))
}

func (r *retryEvidence) weigh(c pauseClaim) finding {
	if c.sample > 0 {
		r.cite(r.Longest)
	}
	lag := r.pauses.Disturbed
	if lag < facts.ClockSlack {
		lag = 0 // too little to be why the sample is small
	}
	switch {
	case c.shown == facts.Yes:
		return pass("%s.", c.seen)
	case c.shown == facts.No:
		return r.ev.provisional(fail("%s, %s.", c.seen, c.flaw))
	case len(r.Unattributed) > 0:
		return r.unknownCallers()
	case r.Longest.Attempts < c.attempts && r.MostAttempts >= c.attempts:
		return r.neverRanOut()
	case r.Longest.Attempts < c.attempts && r.GaveUp >= facts.MinSample:
		return r.ev.provisional(fail("No %s made %d attempts on %s, and %d gave up sooner, so there are no pauses to compare. If the target is meant to make fewer attempts, leave %s out.",
			r.who, c.attempts, r.Proxy, r.GaveUp, c.key))
	case c.sample == 0 && lag > 0 && r.Longest.Attempts >= c.attempts:
		return r.ev.excuse(lag, inconclusive("The pauses between attempts on %s could not be measured.", r.Proxy))
	case c.sample == 0:
		return r.ev.excuse(lag, untested("No %s made %d attempts on %s with pauses of its own choosing. Fail every call, without Retry-After.", r.who, c.attempts, r.Proxy))
	}
	return r.ev.excuse(lag, untested("%s, but %s cannot tell that from chance. Lengthen the phase, or raise the rate.", c.seen, format.Count(c.sample, r.who)))
}

func (r *retryEvidence) retryAfter() finding {
	if !r.HonorsRetryAfter {
		return finding{}
	}
	waited, gaveUp := 0, 0
	var early finding
	for _, series := range r.Series {
		for pause := range r.Pauses(series) {
			if pause.Asked > 0 {
				waited++
			}
			if f := r.tooEarly(series, pause); f.verdict.worseThan(early.verdict) {
				early = f
			}
		}
		if series.GaveUp && series.Calls[len(series.Calls)-1].RetryAfter() > 0 {
			gaveUp++
		}
	}
	quiet := r.askedQuiet()
	switch calls, requests, over := r.tooManyCalls(quiet, 1); {
	case over && early.verdict != Fail:
		return fail("%s made %s to %s before the first Retry-After had run out. The target seems to ignore it.", format.Count(requests, "request"), format.Count(calls, "call"), r.Proxy)
	case early.decided():
		return early
	case quiet.Length() > 0 && len(r.Unattributed) > 0:
		return r.unknownCallers()
	case waited+gaveUp == 0:
		return untested("No request was told to wait and then seen to retry or give up. Give the error fault a retry_after that is shorter than the phase.")
	case waited == 0:
		return pass("%s were told to wait, and gave up instead of retrying.", format.Count(gaveUp, r.who))
	}
	r.cite(r.Longest)
	return pass("No retry came sooner than Retry-After asked, of %d.", waited)
}

func (r *retryEvidence) tooEarly(series facts.Series, pause facts.Pause) finding {
	early := pause.Asked - pause.Length()
	if pause.Asked == 0 || early <= facts.ClockSlack {
		return finding{}
	}
	r.cite(series)
	// The end of the answer may have been noted late.
	lag := r.RunnerExplains(facts.Span{From: series.Life.From, To: pause.From}, early)
	return r.ev.excuse(lag, fail("A retry came after %s, although %s had asked for %s. The target seems to ignore Retry-After.", format.Duration(pause.Length()), r.Proxy, format.Duration(pause.Asked)))
}

// askedQuiet is the time from the first call that was told to wait, for as long as no call can be an honest retry.
func (r *retryEvidence) askedQuiet() facts.Span {
	var quiet facts.Span
	for call := range r.CausedBy(r.ev.window, r.chosen) {
		switch asked := call.RetryAfter(); {
		case quiet.To == 0 && asked > 0:
			quiet = facts.Span{From: call.From, To: min(call.From+asked-facts.ClockSlack, r.ev.window.To)}
		case quiet.Has(call.From):
			quiet.To = min(quiet.To, call.From+max(0, asked-facts.ClockSlack))
		}
	}
	return quiet
}
