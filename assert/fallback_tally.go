package assert

import (
	"fmt"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/stats"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// fallbackTally sorts the requests of a phase by whether they needed the fallback, and got it.
type fallbackTally struct {
	q      *inquiry
	m      *matcher
	chosen timeline.Set

	// rendered got the fallback, missing needed it and did not, and overstayed were still waiting for any answer.
	rendered, missing, overstayed []int32
	// unclear did not get it, and may or may not have had a successful call.
	unclear []int32
	// served counts those that did not need it, and unknown those whose answer was not kept.
	served, unknown int
}

// dependency is a lane with what is needed to tell whether it served a request.
type dependency struct {
	*timeline.Lane
	successes *timeline.Successes
	// blind means that the calls cannot be seen, and total that none of them can have succeeded.
	blind, total bool
	// cached marks the traffic that does not always call.
	cached timeline.Set
}

func (t *fallbackTally) dependency(lane *timeline.Lane) dependency {
	q := t.q
	d := dependency{Lane: lane, blind: lane.Pooled(), cached: q.Select()}
	d.successes = lane.Successes(timeline.Span{From: q.window.From, To: q.change})
	d.total = slices.ContainsFunc(q.FaultsOf(q.phase.Name, lane.Proxy.Name), func(f history.Fault) bool {
		return !f.Partial && timeline.HasEffect(f, "hang", "drop", "error", "refuse", "blackhole")
	})
	for kind := range d.cached {
		usage := lane.Usage(q.Baseline, q.Select(q.TrafficOf(kind).Name))
		d.cached[kind] = !d.blind && (usage.Touched < usage.Requests*19/20 || usage.Touched == 0)
	}
	return d
}

func (t *fallbackTally) count(lanes []*timeline.Lane) {
	q := t.q
	var dependencies []dependency
	for _, lane := range lanes {
		dependencies = append(dependencies, t.dependency(lane))
	}
	ended, straddling := q.settled(t.chosen)
	for _, request := range q.overstayed(ended, straddling, 0) {
		if !t.m.fit(q.Run, request).ok() {
			t.overstayed = append(t.overstayed, request)
		}
	}
	q.SortByEnd(ended)
	for _, request := range ended {
		t.sort(request, dependencies)
	}
}

func (t *fallbackTally) sort(request int32, dependencies []dependency) {
	var lacking []dependency
	for _, d := range dependencies {
		if !d.successes.Own(request) && (d.Callers[t.q.Kind(request)] || len(dependencies) == 1) {
			lacking = append(lacking, d)
		}
	}
	switch f := t.m.fit(t.q.Run, request); {
	case len(lacking) == 0 && len(dependencies) > 0:
		t.served++
	case f.ok():
		t.rendered = append(t.rendered, request)
	case f.unknown:
		t.unknown++
	case len(lacking) == 0 || slices.ContainsFunc(lacking, func(d dependency) bool { return !d.mayHaveServed(request) }):
		t.missing = append(t.missing, request)
	case t.q.UsualStatus(request):
		t.served++
	default:
		t.unclear = append(t.unclear, request)
	}
}

func (d dependency) mayHaveServed(request int32) bool {
	if d.blind {
		return !d.total && d.Usual(request)
	}
	fromCache := d.cached[d.Kind(request)] && d.Usual(request) && !d.Touched(request)
	return fromCache || d.successes.Claim(request)
}

func (t *fallbackTally) verdict() finding {
	q := t.q
	needed := len(t.rendered) + len(t.missing) + len(t.overstayed)
	q.count("requests", needed)
	q.count("fallbacks", len(t.rendered))
	q.count("not_needed", t.served)
	got := fmt.Sprintf("%d of %s without a successful call got the fallback", len(t.rendered), say.Count(needed, "request"))
	inBaseline, unknownBaseline := t.inBaseline()
	switch {
	case len(t.missing) > 0:
		return t.blame(got)
	case len(t.overstayed) > 0:
		q.citeRequests(t.overstayed...)
		return q.atEnd(fail("%s; the first of the others was still waiting after %s, when the phase ended. Without a timeout, the target never gets to its fallback.",
			got, say.Time(q.waited(t.overstayed[0]))))
	case len(inBaseline) > 0:
		q.citeRequests(inBaseline...)
		return unsure("%s in the baseline already got this answer, so it does not show a fallback. Describe something that only the fallback has.", say.Count(len(inBaseline), "request"))
	case needed > 0 && q.Norm(t.rendered[0]).Requests == 0:
		return unsure("%s, but no request ended in the baseline, so this may be the usual answer. Lengthen the baseline.", got)
	case t.unknown+unknownBaseline > 0:
		return bodiesNotKept(t.unknown + unknownBaseline)
	case len(t.unclear) > 0:
		q.citeRequests(t.unclear...)
		return unsure("%s; %d more did not (the first %s), and it is unclear whether their calls succeeded. %s", got, len(t.unclear), q.got(t.unclear[0]), howToTie)
	case needed == 0:
		return unsure("0 requests went without a successful call in this phase (%d had one, or needed none), so no fallback was called for.", t.served)
	}
	q.citeRequests(t.rendered...)
	var times []time.Duration
	for _, request := range t.rendered {
		times = append(times, q.Life(request).Length())
	}
	sample := stats.Sort(times)
	q.measureTime("slowest", sample.Max())
	return pass("%s, after %s; none did in the baseline.", got, say.Range(sample.Min(), sample.Max()))
}

// inBaseline returns the baseline's requests that got the fallback. It counts those whose answers were not kept.
func (t *fallbackTally) inBaseline() (requests []int32, unknown int) {
	for request := range t.q.DueIn(t.q.Baseline, t.chosen) {
		if f := t.m.fit(t.q.Run, request); f.ok() {
			requests = append(requests, request)
		} else if f.unknown {
			unknown++
		}
	}
	return requests, unknown
}

func (t *fallbackTally) blame(got string) finding {
	q, first := t.q, t.missing[0]
	q.citeRequests(t.missing...)
	cause := "The target seems to have no fallback for this failure."
	switch {
	case !q.Answered(first):
		cause = "The target gave no answer at all; it may lack a timeout, or have crashed."
	case q.Usual(first):
		cause = "That is its usual answer, as if the call had succeeded."
	case len(t.rendered) > 0:
		cause = "The fallback seems to cover only some failures, such as an open breaker."
	case q.Served(first):
		cause = "The target's fallback may differ from the one described."
	}
	but := ""
	if q.Answered(first) {
		but = ", but " + t.m.fit(q.Run, first).flaw
	}
	f := fail("%s; the first of the others %s%s. %s", got, q.got(first), but, cause)
	if !slices.ContainsFunc(t.missing, func(r int32) bool { return q.Answered(r) || q.Spoiled(r) == 0 }) {
		return q.stalled(q.Spoiled(first), f)
	}
	return f
}
