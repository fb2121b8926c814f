package assert

import (
	"fmt"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// fallbackTally sorts the requests of a phase by whether they needed the fallback, and got it.
type fallbackTally struct {
	ev       *evaluation
	fallback *matcher
	chosen   facts.TrafficSet
	sources  []*source

	// rendered got the fallback, missing needed it and did not, and overdue were still waiting for any answer.
	rendered, missing, overdue []*facts.Request
	// unclear did not get it, and may or may not have had a successful call.
	unclear []*facts.Request
	// served counts those that did not need it, and unknown those whose answer was not kept.
	served, unknown int
}

// source is a dependency, with what it takes to tell whether it served a request.
type source struct {
	*facts.Dependency
	successes *facts.Successes
	// pooled means that the calls cannot be seen, and denied that none of them can have succeeded.
	pooled, denied bool
	// cached marks the traffic that does not always call.
	cached facts.TrafficSet
	// hitsLeft is how many more requests of the window the cache can have served.
	hitsLeft int
}

func newSource(ev *evaluation, d *facts.Dependency) *source {
	usual, requests := d.Usage(ev.Baseline, d.Callers), d.Usage(ev.window, d.Callers).Requests
	hitShare := 1 - usual.Share() + facts.Chance(usual.Share(), requests, usual.Requests)
	return &source{
		hitsLeft:   int(hitShare * float64(requests)),
		Dependency: d, successes: d.Successes(facts.Span{From: ev.window.From, To: ev.conditionsEnd}), pooled: d.Pooled(),
		denied: slices.ContainsFunc(ev.FaultsOf(ev.phase.Name, d.Name), func(f facts.Fault) bool { return !f.Partial && f.Does.Has(facts.Denies) }),
		cached: ev.SelectFunc(func(t *facts.Traffic) bool { return !d.Usage(ev.Baseline, ev.Select(t.Name)).AlwaysCalls() }),
	}
}

func (s *source) mayHaveServed(request *facts.Request) bool {
	switch {
	case s.pooled:
		return !s.denied && request.Usual()
	case s.successes.Partial(request):
		return false
	}
	cached := s.cached.Has(request) && request.Usual()
	return cached && !s.Called(request) || s.successes.Claim(request) || cached && s.hiddenHit(request)
}

// hiddenHit takes a request for a cache hit although another's call fell into its life, for as long as the baseline's
// share of hits allows it.
func (s *source) hiddenHit(request *facts.Request) bool {
	if s.hitsLeft <= 0 || s.CertainlyCalled(request) {
		return false
	}
	s.hitsLeft--
	return true
}

func newFallbackTally(ev *evaluation, fallback *matcher, chosen facts.TrafficSet, dependencies []*facts.Dependency) *fallbackTally {
	t := &fallbackTally{ev: ev, fallback: fallback, chosen: chosen}
	for _, d := range dependencies {
		t.sources = append(t.sources, newSource(ev, d))
	}
	ended, straddling := ev.requests(chosen)
	t.overdue = slices.DeleteFunc(ev.overdue(ended, straddling, 0), func(request *facts.Request) bool { return fallback.fit(request).ok() })
	facts.SortByEnd(ended)
	for _, request := range ended {
		t.add(request)
	}
	return t
}

func (t *fallbackTally) add(request *facts.Request) {
	var lacking []*source
	for _, s := range t.sources {
		// A request that got by without one of its calls needed no fallback.
		got := s.successes.Own(request) && (!s.successes.Partial(request) || request.UsualStatus() && !t.fallback.fit(request).ok())
		if !got && (s.Callers.Has(request) || len(t.sources) == 1) {
			lacking = append(lacking, s)
		}
	}
	switch f := t.fallback.fit(request); {
	case len(lacking) == 0 && len(t.sources) > 0:
		t.served++
	case f.ok():
		t.rendered = append(t.rendered, request)
	case f.unknown:
		t.unknown++
	case len(lacking) == 0 || slices.ContainsFunc(lacking, func(s *source) bool { return !s.mayHaveServed(request) }):
		t.missing = append(t.missing, request)
	case request.UsualStatus():
		t.served++
	default:
		t.unclear = append(t.unclear, request)
	}
}

func (t *fallbackTally) verdict() finding {
	ev := t.ev
	needed := len(t.rendered) + len(t.missing) + len(t.overdue)
	ev.count("requests", needed)
	ev.count("fallbacks", len(t.rendered))
	ev.count("not_needed", t.served)
	got := fmt.Sprintf("%d of %s without a successful call got the fallback", len(t.rendered), format.Count(needed, "request"))
	inBaseline, unknownBaseline := t.inBaseline()
	switch {
	case len(t.missing) > 0:
		return t.notRendered(got)
	case len(t.overdue) > 0:
		ev.citeRequests(t.overdue...)
		f := fail("%s; the first of the others was still waiting after %s, when the phase ended. %s",
			got, format.Duration(ev.waited(t.overdue[0])), whyUnanswered(ev, t.overdue[0]))
		f.stands = t.neverRendered()
		return ev.provisional(f)
	case len(inBaseline) > 0:
		ev.citeRequests(inBaseline...)
		return inconclusive("%s in the baseline already got this answer, so it does not show a fallback. Describe something that only the fallback has.", format.Count(len(inBaseline), "request"))
	case needed > 0 && t.rendered[0].Traffic.Baseline().Requests == 0:
		return inconclusive("%s, but no request ended in the baseline, so this may be the usual answer. Lengthen the baseline.", got)
	case t.unknown+unknownBaseline > 0:
		return bodiesNotKept(t.unknown + unknownBaseline)
	case len(t.unclear) > 0:
		ev.citeRequests(t.unclear...)
		// No repeat can take back a wrong answer under load, so this asks for none.
		return inconclusive("%s; %d more did not (the first %s), and it is unclear whether their calls succeeded. %s", got, len(t.unclear), whatCameOf(t.unclear[0]), forwardIDs)
	case needed == 0:
		return untested("0 requests went without a successful call in this phase (%d had one, or needed none), so no fallback was called for.", t.served)
	}
	ev.citeRequests(t.rendered...)
	var times []time.Duration
	for _, request := range t.rendered {
		times = append(times, request.Life().Length())
	}
	sample := facts.Sorted(times)
	ev.measureTime("slowest", sample.Max())
	return pass("%s, after %s; none did in the baseline.", got, format.Range(sample.Min(), sample.Max()))
}

// inBaseline returns the baseline's requests that got the fallback. It counts those whose answers were not kept.
func (t *fallbackTally) inBaseline() (requests []*facts.Request, unknown int) {
	for request := range t.ev.DueIn(t.ev.Baseline, t.chosen) {
		if f := t.fallback.fit(request); f.ok() {
			requests = append(requests, request)
		} else if f.unknown {
			unknown++
		}
	}
	return requests, unknown
}

func (t *fallbackTally) notRendered(got string) finding {
	first := t.missing[0]
	t.ev.citeRequests(t.missing...)
	if !first.Answered() {
		f := fail("%s; the first of the others %s. %s", got, whatCameOf(first), whyUnanswered(t.ev, first))
		if !slices.ContainsFunc(t.missing, func(r *facts.Request) bool { return r.Answered() || r.Disturbed() == 0 }) {
			return t.ev.excuse(first.Disturbed(), f)
		}
		f.stands = t.neverRendered()
		return f
	}
	cause := "The target seems to have no fallback for this failure."
	switch {
	case first.Usual():
		cause = "That is its usual answer, as if the call had succeeded."
	case len(t.rendered) > 0:
		cause = "The fallback seems to cover only some failures, such as an open breaker."
	case first.Served():
		cause = "The target's fallback may differ from the one described."
	}
	f := fail("%s; the first of the others %s, but %s. %s", got, whatCameOf(first), t.fallback.fit(first).flaw, cause)
	f.stands = t.neverRendered()
	return f
}

// neverRendered reports whether every one of many answers was spoilt, which a busy machine does not do.
func (t *fallbackTally) neverRendered() bool {
	return len(t.rendered) == 0 && len(t.missing)+len(t.overdue) >= facts.MinSample
}
