package assert

import (
	"fmt"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// stallTally sorts stalls by how they ended, and gives the verdict on them.
type stallTally struct {
	ev *evaluation
	d  *facts.Dependency
	facts.StallQuery
	by map[facts.StallEnding][]*facts.Stall
	// excused are the overdue stalls that a stall of the runner, of up to lag, could explain.
	excused []*facts.Stall
	lag     time.Duration
	// waits are the times after which the target gave up in time.
	waits  facts.Durations
	judged int
}

func newStallTally(ev *evaluation, d *facts.Dependency, query facts.StallQuery, stalls []facts.Stall) *stallTally {
	t := &stallTally{ev: ev, d: d, StallQuery: query, by: map[facts.StallEnding][]*facts.Stall{}}
	var inTime, all []time.Duration
	for i := range stalls {
		s := &stalls[i]
		if s.GaveUp != facts.Never && s.Ending != facts.EndedEarly {
			all = append(all, s.GaveUp-s.From)
		}
		if s.Ending == facts.GivenUp {
			inTime = append(inTime, s.GaveUp-s.From)
		}
		wait := facts.Span{From: s.From, To: min(s.To, s.GaveUp)}
		if lag := ev.RunnerExplains(wait, wait.Length()-t.Within); lag > 0 && s.Ending == facts.Overdue {
			t.excused, t.lag = append(t.excused, s), max(t.lag, lag)
		} else {
			t.by[s.Ending] = append(t.by[s.Ending], s)
		}
	}
	t.waits, t.judged = facts.Sorted(inTime), len(stalls)-len(t.by[facts.EndedEarly])
	ev.count("stalled", t.judged)
	ev.count("given_up", len(inTime))
	ev.count("not_judged", len(t.by[facts.EndedEarly]))
	if sample := facts.Sorted(all); len(sample) > 0 {
		ev.measureTime("timeout", sample.Median())
		ev.measureTime("shortest", sample.Min())
		ev.measureTime("longest", sample.Max())
	}
	return t
}

func (t *stallTally) cite(stalls []*facts.Stall) {
	for _, s := range stalls[:min(len(stalls), maxEvidence)] {
		if s.Call == nil {
			t.ev.citeRequests(s.Waiter)
		} else {
			t.ev.citeCall(s.Call)
		}
	}
}

// verdict takes the words for what the target should have done.
func (t *stallTally) verdict(done string) finding {
	stalled := fmt.Sprintf("%s to %s stalled", format.Count(t.judged, "call"), t.d.Name)
	few := fmt.Sprintf("%s; only %d %s within %s", stalled, len(t.waits), done, format.Duration(t.Within))
	if len(t.waits) == 0 {
		few = fmt.Sprintf("%s; none was %s within %s", stalled, done, format.Duration(t.Within))
	}
	for _, ending := range []facts.StallEnding{facts.FreedByCrash, facts.Overdue, facts.FreedByTraffic, facts.Unawaited} {
		if stalls := t.by[ending]; len(stalls) > 0 {
			t.cite(stalls)
			f := t.notGivenUp(few, stalls)
			f.stands = f.verdict == Fail && len(stalls) >= facts.MinSample && len(t.waits) == 0 && t.lateAtAnySpeed(stalls[0])
			return f
		}
	}
	if len(t.excused) > 0 {
		t.cite(t.excused)
		return t.ev.excuse(t.lag, fail("%s.", few))
	}
	if objection := t.doubt(stalled); objection.decided() {
		return objection
	}
	t.cite(t.by[facts.GivenUp])
	f := pass("%s; each was %s after %s%s.", stalled, done, format.Range(t.waits.Min(), t.waits.Max()), t.leftConnected())
	if t.Window.Length() < 2*t.Within {
		// The latest calls may yet turn out overdue.
		return t.ev.provisional(f)
	}
	return f
}

// lateAtAnySpeed reports whether a stall is over the limit even without the time that a service or the runner lost.
func (t *stallTally) lateAtAnySpeed(s *facts.Stall) bool {
	wait := facts.Span{From: s.From, To: min(s.To, s.GaveUp)}
	_, starved := t.ev.Starved(wait)
	return wait.Length()-starved-t.ev.RunnerStalled(wait) > t.Within
}

func (t *stallTally) doubt(stalled string) finding {
	afterTraffic, waiterUnknown, waitUnclear, endedEarly := t.by[facts.AfterTrafficLeft], t.by[facts.WaiterUnknown], t.by[facts.WaitUnclear], t.by[facts.EndedEarly]
	t.cite(slices.Concat(afterTraffic, waiterUnknown, waitUnclear))
	switch {
	case len(afterTraffic) > 0:
		return inconclusive("%s; %d ended after the traffic had given up on a request, which may have been the cause. Make the traffic wait longer than the target does.", stalled, len(afterTraffic))
	case len(waiterUnknown) > 0:
		return unattributed("%s; %d stayed connected, and it is unclear which request waited on them.", stalled, len(waiterUnknown))
	case len(waitUnclear) > 0:
		return inconclusive("%s; %d stayed connected while requests got an unusual answer in the usual time, so it is unclear whether those waited. Healthy requests must be faster than the timeout; if the target starts slowly, add a warmup.",
			stalled, len(waitUnclear))
	case t.judged == 0 && len(endedEarly) > 0:
		return untested("%s to %s waited, but none for as long as %s, so no timeout was put to the test. Use a hang fault or a longer latency, in a phase longer than that.",
			format.Count(len(endedEarly), "call"), t.d.Name, format.Duration(t.Within))
	case t.judged == 0:
		return untested("0 calls to %s stalled in this phase, of %d made, so no timeout was put to the test. It takes a hang or latency fault, and calls for it to hit.",
			t.d.Name, len(t.d.Begun(t.Window)))
	}
	return finding{}
}

func (t *stallTally) leftConnected() string {
	open := 0
	for _, s := range t.by[facts.GivenUp] {
		if s.By != facts.ByHangingUp && s.Call != nil && s.Length() > t.Within {
			open++
		}
	}
	if open == 0 {
		return ""
	}
	return ", though " + format.Count(open, "call") + " stayed connected after that"
}

// notGivenUp explains stalls with one ending.
func (t *stallTally) notGivenUp(few string, stalls []*facts.Stall) finding {
	known := func(s *facts.Stall) bool { return s.Call == nil || s.Call.Attribution.Certain() }
	if t.d.SharedBeyond(t.Chosen) && !slices.ContainsFunc(stalls, known) {
		return inconclusive("%s, but those calls may belong to other traffic. %s", few, forwardIDs)
	}
	first := stalls[0]
	waited := format.Duration(first.Length())
	switch {
	case t.d.Inbound:
		return fail("%s by the target. This proxy stands in front of the target, so its caller is the traffic, whose timeout does not count. Put the service under test in front of the proxy, or name the proxy of a dependency.", few)
	case first.Ending == facts.FreedByCrash:
		return fail("%s; %d ended only because the target died, the first after %s. A crash is not a timeout.", few, len(stalls), waited)
	case first.Ending == facts.FreedByTraffic:
		return fail("%s; %d ended only when the traffic gave up on the request, the first after %s. That is not the target's timeout. If it has one, set the traffic's timeout above it.", few, len(stalls), waited)
	case first.Ending == facts.Unawaited:
		return fail("%s; %s stayed connected for %s with no request waiting on it. The target seems to make this call in the background without a timeout. To leave such calls out, use match.", few, callName(first.Call), waited)
	case first.Call != nil && first.Call.InBody():
		return fail("%s; the answer to the first had begun, and its body was still coming after %s. A timeout for the headers, or for each read, does not limit the whole call.", few, waited)
	case first.GaveUp != facts.Never:
		return fail("%s; the first late one took %s. The target's timeout seems to be longer than that limit.", few, format.Duration(first.GaveUp-first.From))
	case t.MustHangUp:
		return fail("%s; the first was still connected after %s. The target seems not to cancel this call, so each one keeps a connection or a stream.", few, waited)
	case len(t.waits) > 0:
		return fail("%s; %s was still waiting after %s. Some of the target's calls seem to have no timeout.", few, callName(first.Call), waited)
	}
	return fail("%s; the first was still waiting after %s. The target seems to have no timeout on this call, or a longer one than that.", few, waited)
}

// tooSoon allows for the time that a call takes to reach the proxy, since the target's clock starts before that.
func (t *stallTally) tooSoon(notBefore time.Duration) finding {
	var early []*facts.Stall
	var lag time.Duration
	excused := 0
	for _, s := range t.by[facts.GivenUp] {
		short := notBefore - (s.Left - s.From)
		if s.Call != nil && s.Call.Request != nil && !t.d.Opaque {
			// A first call may have been on its way ever since its request was sent.
			if travel := s.From - s.Call.Request.Sent - t.d.Lead; travel < notBefore/2 {
				short -= max(travel, 0)
			}
		}
		if short <= min(facts.ClockSlack, notBefore/10) {
			continue
		}
		early = append(early, s)
		if stall := t.ev.RunnerExplains(facts.Span{From: s.From - notBefore, To: s.Left}, short); stall > 0 {
			excused, lag = excused+1, max(lag, stall)
		}
	}
	if len(early) == 0 {
		return finding{}
	}
	t.ev.evidence = Evidence{}
	t.cite(early)
	// The target's timer may have been running before the call came, so what happened then counts too.
	t.ev.citeSpan(facts.Span{From: max(early[0].From-notBefore, 0), To: early[0].Left})
	f := fail("%d of %s to %s were given up sooner than %s, the first after %s. A timeout that short may cut off calls that would succeed.",
		len(early), format.Count(t.judged, "stalled call"), t.d.Name, format.Duration(notBefore), format.Duration(early[0].Left-early[0].From))
	if excused == len(early) {
		return t.ev.excuse(lag, f)
	}
	return f
}
