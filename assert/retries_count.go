package assert

import (
	"cmp"
	"math"
	"slices"

	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

func (r *retryEvidence) atMost() finding {
	if r.MaxAttempts == 0 {
		return finding{}
	}
	const cause = "Its limit may be too high, or several layers each retry."
	longest := r.Longest
	// A request that was under way as the phase began can use up a fault that hits only the first calls.
	if r.ev.window.From == r.ev.span.From && r.Earlier.Attempts > longest.Attempts {
		longest = r.Earlier
	}
	if longest.Attempts > r.MaxAttempts {
		r.cite(longest)
		f := fail("A %s made %s on %s, and should make at most %d. %s", r.who, format.Count(longest.Attempts, "attempt"), r.Proxy, r.MaxAttempts, cause)
		// A delay can make calls seem another request's, but adds none.
		f.stands = !slices.ContainsFunc(longest.Calls, func(call *facts.Call) bool { return !call.Attribution.Certain() })
		return f
	}
	if calls, requests, over := r.tooManyCalls(r.ev.window, r.MaxAttempts); over {
		return fail("%s made %s to %s, %s each, and should make at most %s. %s", format.Count(requests, "request"), format.Count(calls, "call"),
			r.Proxy, format.Number(facts.Ratio(calls, requests)), format.Count(r.MaxAttempts, "attempt"), cause)
	}
	if len(r.Unattributed) > 0 && !r.unattributedFit() {
		return r.unknownCallers()
	}
	if objection := cmp.Or(r.hiddenInPreliminaries(), r.hiddenInReplays()); objection.decided() {
		return objection
	}
	most := format.Count(r.MostAttempts, "attempt")
	switch {
	case r.GaveUp > 0:
		r.cite(r.Longest)
		return pass("No %s made more than %s on %s, and %d gave up.", r.who, most, r.Proxy, r.GaveUp)
	case r.Longest.Attempts == r.MaxAttempts && r.Longest.Complete && r.MaxAttempts > 1:
		r.cite(r.Longest)
		return pass("No %s made more than %s on %s, though none failed often enough to give up.", r.who, most, r.Proxy)
	}
	return r.neverRanOut()
}

// tooManyCalls reports whether the calls of a span are too many for the requests in flight to have made so few attempts each.
func (r *retryEvidence) tooManyCalls(s facts.Span, each int) (calls, requests int, over bool) {
	calls, requests = r.CountAttempts(s, r.Callers), r.CountInFlight(s, r.Callers)
	usual := r.Usage(r.Baseline, r.Callers)
	return calls, requests, usual.Calling > 0 && !r.SharedBeyond(r.chosen) && calls > each*usual.FanOut()*requests
}

// unattributedFit reports whether each request keeps to the limit even if it made all the unattributed calls of its time.
func (r *retryEvidence) unattributedFit() bool {
	for request := range r.DueIn(r.ev.window, r.chosen) {
		if r.Unattributed.In(request.Life()) > r.MaxAttempts {
			return false
		}
	}
	return r.Unawaited == 0 && !slices.ContainsFunc(r.Series, func(s facts.Series) bool {
		return len(s.Calls)+r.Unattributed.In(s.Life) > r.MaxAttempts
	})
}

// aimAtWork is the advice where calls fail before they show what they are for.
const aimAtWork = "Use an error fault, with a match that spares logins and pings."

// hiddenInPreliminaries objects if the limit holds only where failed logins, pings or connects are no attempts. A pool
// makes some of those by itself.
func (r *retryEvidence) hiddenInPreliminaries() finding {
	for _, series := range r.Series {
		if series.MostAttempts() > r.MaxAttempts {
			r.cite(series)
			return inconclusive("A request made %d calls to %s, of which %d failed before asking for any work. Those may be its pool's own, or retries beyond the limit of %d. %s",
				series.MostAttempts(), r.Proxy, series.MostAttempts()-series.Attempts, r.MaxAttempts, aimAtWork)
		}
	}
	return finding{}
}

// hiddenInReplays objects if the limit holds only where some calls are taken for an HTTP client's replays, since the
// target's own retry at once looks the same. Requests that gave up without any such call show the limit by themselves.
func (r *retryEvidence) hiddenInReplays() finding {
	over, plain := -1, 0
	for i, series := range r.Series {
		if len(series.Calls) > r.MaxAttempts && series.Replays() > 0 {
			over = i
		}
		if series.GaveUp && series.Replays() == 0 && series.Attempts == r.Longest.Attempts {
			plain++
		}
	}
	if over < 0 || plain >= facts.MinSample {
		return finding{}
	}
	series := r.Series[over]
	r.cite(series)
	return inconclusive("A request made %d calls to %s, of which %d came at once after a reused connection was cut. That may be the HTTP client's own replay, or a retry beyond the limit of %d. Use an error fault, which no client replays.",
		len(series.Calls), r.Proxy, series.Replays(), r.MaxAttempts)
}

func (r *retryEvidence) neverRanOut() finding {
	if len(r.Unattributed) > 0 {
		return r.unknownCallers()
	}
	if r.MostAttempts > r.Longest.Attempts {
		return inconclusive("Requests made up to %s to %s, but some of those failed before asking for any work, and may be a pool's own. %s", format.Count(r.MostAttempts, "call"), r.Proxy, aimAtWork)
	}
	return untested("No %[1]s was seen to run out of attempts on %[2]s; the most was %[3]d. Fail every call, for longer than a %[1]s takes to give up.",
		r.who, r.Proxy, r.Longest.Attempts)
}

func (r *retryEvidence) atLeast() finding {
	if r.MinAttempts == 0 {
		return finding{}
	}
	b := r.Breaker(r.chosen)
	breakers := []facts.OpenPeriods{b.OpenPeriods()}
	for _, worker := range b.Workers() {
		breakers = append(breakers, worker.OpenPeriods())
	}
	openIn := func(s facts.Span) bool {
		return slices.ContainsFunc(breakers, func(periods facts.OpenPeriods) bool { return periods.Overlap(s) })
	}
	var short []facts.Series
	// A pool first uses up the connections that the fault has cut, and the proxy sees no attempt on those.
	poolDrained := slices.IndexFunc(r.Series, func(s facts.Series) bool { return len(s.Calls) >= r.MinAttempts && s.Calls[0].Preliminary() })
	for i, series := range r.Series {
		unseenBefore := i < poolDrained && series.Calls[0].Preliminary()
		// A replay counts here, since it may be a retry at once.
		if series.GaveUp && len(series.Calls) < r.MinAttempts && !openIn(series.Life) && !unseenBefore {
			short = append(short, series)
		}
	}
	const cause = "It may not retry this failure or method, or its retry budget or deadline ran out."
	switch calls, requests := r.allFailed(b); {
	case len(short) > 0:
		r.cite(short[0])
		r.ev.count("min_attempts", short[0].MostAttempts())
		return r.ev.excuse(short[0].Disturbed(), fail("%d of %s that gave up on %s did so too soon, the first after %s instead of at least %d. %s",
			len(short), format.Count(r.GaveUp, r.who), r.Proxy, format.Count(short[0].MostAttempts(), "attempt"), r.MinAttempts, cause))
	// A tenth is let off, for the calls that fall across the ends of the phase.
	case len(r.Unattributed) > 0 && !openIn(facts.Always) && requests >= facts.MinSample && calls*10 < r.MinAttempts*requests*9:
		return fail("%s gave up after %s to %s, %s each, and should make at least %d attempts. %s", format.Count(requests, "request"),
			format.Count(calls, "failed call"), r.Proxy, format.Number(facts.Ratio(calls, requests)), r.MinAttempts, cause)
	case len(r.Unattributed) > 0:
		return r.unknownCallers()
	case r.Longest.Attempts < r.MinAttempts:
		return r.neverRanOut()
	}
	r.cite(r.Longest)
	if r.MaxAttempts > 0 { // Its message comes first, and gives the count.
		return pass("None gave up after fewer than %d.", r.MinAttempts)
	}
	return pass("A %s made up to %s on %s, and none gave up after fewer than %d.", r.who, format.Count(r.Longest.Attempts, "attempt"), r.Proxy, r.MinAttempts)
}

// allFailed counts the calls of the window, and the requests that called and were answered within it. It gives no
// requests if a call succeeded, or if some requests may have needed none.
func (r *retryEvidence) allFailed(b *facts.Breaker) (calls, requests int) {
	window := r.ev.window
	for call := range r.CausedBy(window, r.chosen) {
		calls++
		if call.Succeeded && call.To < window.To {
			return calls, 0
		}
	}
	for _, step := range b.Steps(window) {
		if step.Sign == facts.Called && b.Usual.AlwaysCalls() && step.Answered() && step.End < window.To {
			requests++
		}
	}
	return calls, requests
}

// amplification is about the load, so no serial run can settle it.
func (r *retryEvidence) amplification(calls callTally) finding {
	ev, chosen := r.ev, r.chosen.And(r.Callers)
	usual, requests := r.Usage(ev.Baseline, chosen), ev.CountInFlight(ev.window, chosen)
	// A call or two fall across the ends of the baseline.
	each := usual.PerRequest()
	if whole := math.Round(each); whole > 0 && math.Abs(each-whole)*float64(usual.Requests) <= 2*whole {
		each = whole
	}
	ratio, atMost := facts.Ratio(calls.attempts, requests)/each, facts.Ratio(calls.attempts+calls.inDoubt, requests)/each
	mixed := r.SharedBeyond(r.chosen) && len(r.Unattributed) > 0
	if !mixed && r.who == byRequest {
		ev.measureRatio("amplification", ratio)
	}
	switch {
	case r.MaxAmplification == 0:
		return finding{}
	case r.who == byJob:
		return inconclusive("No request made the calls to %s that failed, so there are no calls per request to compare. Use max_attempts or backoff.", r.Proxy)
	case mixed:
		return inconclusive("%s %s", r.unknownCallers().message, forwardIDs)
	case usual.Calling < facts.MinCallers:
		return inconclusive("Only %d of %s called %s in the baseline, too few to compare with. Lengthen the baseline.", usual.Calling, format.Count(usual.Requests, "request"), r.Proxy)
	case requests < facts.MinSample:
		return tooFew(requests, "max_amplification")
	}
	const rounding = 1e-9
	limit, doubt := r.MaxAmplification+rounding, facts.Chance(usual.Share(), requests, usual.Requests)/usual.Share()
	seen := "Each request made " + format.Number(ratio) + " times the baseline's calls to " + r.Proxy
	switch ended, _ := ev.requests(chosen); {
	case ratio > limit*(1+doubt):
		r.cite(r.Longest)
		return ev.provisional(fail("%s, and should make at most %s times. A retry budget or a breaker would keep the load down.", seen, format.Number(r.MaxAmplification)))
	case ratio > limit:
		return inconclusive("%s, but not every request calls, so that may be chance. Lengthen the baseline and the phase.", seen)
	case atMost > limit && calls.replays > 0:
		return inconclusive("%s, or %s times with those that may be the HTTP client's own replays. Use an error fault, which no client replays.", seen, format.Number(atMost))
	case atMost > limit:
		return inconclusive("%s, or %s times with those that failed before asking for any work. %s", seen, format.Number(atMost), aimAtWork)
	case len(ended)*2 < requests:
		return inconclusive("%s, but only %d of %d ended within the phase, so most retries may have been yet to come. Lengthen the phase.", seen, len(ended), requests)
	}
	return pass("%s.", seen)
}
