package assert

import (
	"math"
	"slices"

	"github.com/chaos/chaos/assert/internal/attempts"
	"github.com/chaos/chaos/assert/internal/breaker"
	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/stats"
	"github.com/chaos/chaos/assert/internal/timeline"
)

func (r *retryCase) atMost() finding {
	q, chains := r.q, r.chains
	if r.MaxAttempts == 0 {
		return finding{}
	}
	const cause = "Its limit may be too high, or several layers each retry."
	if r.longest.Attempts > r.MaxAttempts {
		r.cite(r.longest)
		return fail("A request made %d attempts on %s, and should make at most %d. %s", r.longest.Attempts, r.Proxy, r.MaxAttempts, cause)
	}
	if calls, requests, over := r.crowded(q.window, r.MaxAttempts); over {
		return fail("%s made %s to %s, %s each, and should make at most %s. %s", say.Count(requests, "request"), say.Count(calls, "call"),
			r.Proxy, say.Number(stats.Ratio(calls, requests)), say.Count(r.MaxAttempts, "attempt"), cause)
	}
	switch {
	case len(chains.Loose) > 0 && !r.looseAreHarmless():
		return r.untied()
	case r.gaveUp > 0:
		r.cite(r.longest)
		return pass("No request made more than %s on %s, and %d gave up.", say.Count(r.longest.Attempts, "attempt"), r.Proxy, r.gaveUp)
	case r.longest.Attempts == r.MaxAttempts && r.longest.Whole && r.MaxAttempts > 1:
		r.cite(r.longest)
		return pass("No request made more than %s on %s, though none failed often enough to give up.", say.Count(r.MaxAttempts, "attempt"), r.Proxy)
	}
	return r.neverRanOut()
}

// crowded reports whether the calls of a span are too many for the requests in flight to have made so few attempts.
func (r *retryCase) crowded(s timeline.Span, each int) (calls, requests int, over bool) {
	lane := r.chains.Lane
	calls, requests = lane.Attempts(s, r.callers), r.q.InFlight(s, r.callers)
	usual := lane.Usage(r.q.Baseline, r.callers)
	return calls, requests, usual.Touched > 0 && !shared(lane, r.chosen) && calls > each*usual.FanOut()*requests
}

// looseAreHarmless reports whether each request keeps to the limit even if it made all the loose calls of its time.
func (r *retryCase) looseAreHarmless() bool {
	for request := range r.q.DueIn(r.q.window, r.chosen) {
		if r.chains.Loose.In(r.q.Life(request)) > r.MaxAttempts {
			return false
		}
	}
	return r.chains.Stray == 0 && !slices.ContainsFunc(r.chains.All, func(c attempts.Chain) bool {
		return c.Attempts+r.chains.Loose.In(r.q.Life(c.Request)) > r.MaxAttempts
	})
}

func (r *retryCase) neverRanOut() finding {
	if len(r.chains.Loose) > 0 {
		return r.untied()
	}
	return unsure("No request was seen to run out of attempts on %s; the most was %d. Fail every call, for longer than a request takes to give up.",
		r.Proxy, r.longest.Attempts)
}

func (r *retryCase) atLeast() finding {
	if r.MinAttempts == 0 {
		return finding{}
	}
	flow := breaker.NewFlow(r.chains.Lane, r.chosen)
	openings := flow.Openings()
	var short []attempts.Chain
	for _, chain := range r.chains.All {
		// An immediate retry cannot be told from a replay.
		if chain.GaveUp && len(chain.Calls) < r.MinAttempts && !openings.Cut(r.q.Life(chain.Request)) {
			short = append(short, chain)
		}
	}
	const cause = "It may not retry this failure or method, or its retry budget or deadline ran out."
	switch calls, requests := r.allFailed(flow); {
	case len(short) > 0:
		r.cite(short[0])
		r.q.count("min_attempts", short[0].Attempts)
		return r.q.stalled(r.q.Spoiled(short[0].Request), fail("%d of %s that gave up on %s did so too soon, the first after %s instead of at least %d. %s",
			len(short), say.Count(r.gaveUp, "request"), r.Proxy, say.Count(short[0].Attempts, "attempt"), r.MinAttempts, cause))
	case len(r.chains.Loose) > 0 && len(openings) == 0 && requests >= minSample && calls*10 < r.MinAttempts*requests*9:
		return fail("%s gave up after %s to %s, %s each, and should make at least %d attempts. %s", say.Count(requests, "request"),
			say.Count(calls, "failed call"), r.Proxy, say.Number(stats.Ratio(calls, requests)), r.MinAttempts, cause)
	case len(r.chains.Loose) > 0:
		return r.untied()
	case r.longest.Attempts < r.MinAttempts:
		return r.neverRanOut()
	}
	r.cite(r.longest)
	return pass("Requests made up to %s on %s, and none gave up after fewer than %d.", say.Count(r.longest.Attempts, "attempt"), r.Proxy, r.MinAttempts)
}

// allFailed counts the calls of the window, and the requests that called and were answered within it. It gives no
// requests if a call succeeded, or if some requests may have needed none.
func (r *retryCase) allFailed(flow *breaker.Flow) (calls, requests int) {
	for _, call := range flow.Work(r.q.window, r.chosen) {
		if calls++; flow.Succeeded(call) && flow.CallSpan(call).To < r.q.window.To {
			return calls, 0
		}
	}
	for request, mark := range flow.Steps(r.q.window) {
		if mark == breaker.Called && flow.Habit.Share() >= 0.95 && r.q.Answered(request) && r.q.Ended(request) < r.q.window.To {
			requests++
		}
	}
	return calls, requests
}

func (r *retryCase) amplification(calls int) finding {
	q, chosen := r.q, r.chosen.And(r.callers)
	usual, requests := r.chains.Usage(q.Baseline, chosen), q.InFlight(q.window, chosen)
	// A call or two fall across the ends of the baseline.
	each := usual.PerRequest()
	if whole := math.Round(each); whole > 0 && math.Abs(each-whole)*float64(usual.Requests) <= 2*whole {
		each = whole
	}
	ratio := stats.Ratio(calls, requests) / each
	mixed := shared(r.chains.Lane, r.chosen) && len(r.chains.Loose) > 0
	if !mixed {
		q.measureRatio("amplification", ratio)
	}
	ended, _ := q.settled(chosen)
	share := stats.Ratio(usual.Touched, usual.Requests)
	switch {
	case r.MaxAmplification == 0:
		return finding{}
	case mixed:
		return r.untied()
	case usual.Touched < 3:
		return unsure("Only %d of %s called %s in the baseline, too few to compare with. Lengthen the baseline.", usual.Touched, say.Count(usual.Requests, "request"), r.Proxy)
	case requests < minSample:
		return tooFew(requests, "max_amplification")
	}
	measured := "Each request made " + say.Number(ratio) + " times the baseline's calls to " + r.Proxy
	switch doubt := stats.Chance(share, requests, usual.Requests) / share; {
	case ratio > r.MaxAmplification*(1+doubt)+1e-9:
		return q.atEnd(fail("%s, and should make at most %s times. A retry budget or a breaker would keep the load down.", measured, say.Number(r.MaxAmplification)))
	case ratio > r.MaxAmplification+1e-9:
		return unsure("%s, but not every request calls, so that may be chance. Lengthen the baseline and the phase.", measured)
	case len(ended)*2 < requests:
		return unsure("%s, but only %d of %d ended within the phase, so most retries may have been yet to come. Lengthen the phase.", measured, len(ended), requests)
	}
	return pass("%s.", measured)
}
