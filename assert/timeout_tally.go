package assert

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/stalls"
	"github.com/chaos/chaos/assert/internal/stats"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// stallTally sorts stalls by their fate, and puts that into words.
type stallTally struct {
	q *inquiry
	stalls.Question
	by map[stalls.Fate][]*stalls.Stall
	// excused are the overdue stalls that a stall of the runner, of up to lag, could explain.
	excused []*stalls.Stall
	lag     time.Duration
	// waits are the times after which the target gave up in time.
	waits  stats.Sample
	judged int
}

func newStallTally(q *inquiry, question stalls.Question, found []stalls.Stall) *stallTally {
	t := &stallTally{q: q, Question: question, by: map[stalls.Fate][]*stalls.Stall{}}
	var waits, all []time.Duration
	for i := range found {
		s := &found[i]
		if s.GaveUp != timeline.Never && s.Fate != stalls.Young {
			all = append(all, s.GaveUp-s.From)
		}
		if s.Fate == stalls.GivenUp {
			waits = append(waits, s.GaveUp-s.From)
		}
		wait := timeline.Span{From: s.From, To: min(s.To, s.GaveUp)}
		if lag := q.Excuse(wait, wait.Length()-t.Within); lag > 0 && s.Fate == stalls.Overdue {
			t.excused, t.lag = append(t.excused, s), max(t.lag, lag)
		} else {
			t.by[s.Fate] = append(t.by[s.Fate], s)
		}
	}
	t.waits, t.judged = stats.Sort(waits), len(found)-len(t.by[stalls.Young])
	q.count("stalled", t.judged)
	q.count("given_up", len(waits))
	q.count("not_judged", len(t.by[stalls.Young]))
	if sample := stats.Sort(all); len(sample) > 0 {
		q.measureTime("timeout", sample.Median())
		q.measureTime("shortest", sample.Min())
		q.measureTime("longest", sample.Max())
	}
	return t
}

func (t *stallTally) cite(list []*stalls.Stall) {
	for _, s := range list[:min(len(list), maxEvidence)] {
		if s.Pos < 0 {
			t.q.citeRequests(s.Waiter)
		} else {
			t.q.citeCall(t.Lane, s.Pos)
		}
	}
}

// verdict takes the word for what the target should have done.
func (t *stallTally) verdict(done string) finding {
	stalled := fmt.Sprintf("%s to %s stalled", say.Count(t.judged, "call"), t.Lane.Proxy.Name)
	few := fmt.Sprintf("%s; only %d %s within %s", stalled, len(t.waits), done, say.Time(t.Within))
	if len(t.waits) == 0 {
		few = fmt.Sprintf("%s; none was %s within %s", stalled, done, say.Time(t.Within))
	}
	for _, fate := range []stalls.Fate{stalls.ByCrash, stalls.Overdue, stalls.ByTraffic, stalls.Unawaited} {
		if list := t.by[fate]; len(list) > 0 {
			t.cite(list)
			return t.blame(few, list)
		}
	}
	switch {
	case len(t.excused) > 0:
		t.cite(t.excused)
		return t.q.stalled(t.lag, fail("%s.", few))
	case len(t.by[stalls.Deserted]) > 0:
		t.cite(t.by[stalls.Deserted])
		return unsure("%s; %d ended after the traffic had given up on a request, which may have been the cause. Make the traffic wait longer than the target does.",
			stalled, len(t.by[stalls.Deserted]))
	case len(t.by[stalls.Untied]) > 0:
		t.cite(t.by[stalls.Untied])
		return unsure("%s; %d stayed connected, and it is unclear which request waited on them. %s", stalled, len(t.by[stalls.Untied]), howToTie)
	case len(t.by[stalls.Masked]) > 0:
		t.cite(t.by[stalls.Masked])
		return unsure("%s; %d stayed connected while requests got an unusual answer in the usual time, so it is unclear whether those waited. Healthy requests must be faster than the timeout; if the target starts slowly, add a warmup.",
			stalled, len(t.by[stalls.Masked]))
	case t.judged == 0 && len(t.by[stalls.Young]) > 0:
		return unsure("%s to %s waited, but none for as long as %s, so no timeout was put to the test. Use a hang fault or a longer latency, in a phase longer than that.",
			say.Count(len(t.by[stalls.Young]), "call"), t.Lane.Proxy.Name, say.Time(t.Within))
	case t.judged == 0:
		return unsure("0 calls to %s stalled in this phase, of %d made, so no timeout was put to the test. It takes a hang or latency fault, and calls for it to hit.",
			t.Lane.Proxy.Name, t.Lane.Count(t.Window))
	}
	t.cite(t.by[stalls.GivenUp])
	f := pass("%s; each was %s after %s%s.", stalled, done, say.Range(t.waits.Min(), t.waits.Max()), t.means())
	if t.Window.Length() < 2*t.Within {
		// Calls that are still young may yet overstay.
		return t.q.atEnd(f)
	}
	return f
}

func (t *stallTally) means() string {
	open := 0
	for _, s := range t.by[stalls.GivenUp] {
		if s.By != stalls.HungUp && s.Pos >= 0 && s.To > s.From+t.Within {
			open++
		}
	}
	if open == 0 {
		return ""
	}
	return fmt.Sprintf(", though %d stayed connected", open)
}

// blame explains stalls of one fate that the target did not give up in time.
func (t *stallTally) blame(few string, list []*stalls.Stall) finding {
	first := list[0]
	waited := say.Time(first.Length())
	var f finding
	switch {
	case t.Lane.Proxy.Inbound:
		f = fail("%s by the target. This proxy stands in front of the target, so its caller is the traffic, whose timeout does not count. Put the service under test in front of the proxy, or name the proxy of a dependency.", few)
	case first.Fate == stalls.ByCrash:
		f = fail("%s; %d ended only because the target died, the first after %s. A crash is not a timeout.", few, len(list), waited)
	case first.Fate == stalls.ByTraffic:
		f = fail("%s; %d ended only when the traffic gave up on the request, the first after %s. That is not the target's timeout. If it has one, set the traffic's timeout above it.", few, len(list), waited)
	case first.Fate == stalls.Unawaited:
		f = fail("%s; %s stayed connected for %s with no request waiting on it. The target seems to make this call in the background without a timeout. To leave such calls out, use match.", few, t.name(first), waited)
	case first.GaveUp != timeline.Never:
		f = fail("%s; the first late one took %s. The target's timeout seems to be longer than that limit.", few, say.Time(first.GaveUp-first.From))
	case t.MustHangUp:
		f = fail("%s; the first was still connected after %s. The target seems not to cancel this call, so each one keeps a connection or a stream.", few, waited)
	case len(t.waits) > 0:
		f = fail("%s; %s was still waiting after %s. Some of the target's calls seem to have no timeout.", few, t.name(first), waited)
	default:
		f = fail("%s; the first was still waiting after %s. The target seems to have no timeout on this call.", few, waited)
	}
	if shared(t.Lane, t.Chosen) && !slices.ContainsFunc(list, func(s *stalls.Stall) bool { return s.Pos < 0 || t.Lane.Links[s.Pos].Tie.Certain() }) {
		return unsure("%s, but those calls may belong to other traffic. %s", few, howToTie)
	}
	return f
}

func (t *stallTally) name(s *stalls.Stall) string {
	if s.Pos < 0 || t.Lane.Call(s.Pos).Method == "" {
		return "a connection"
	}
	path, _, _ := strings.Cut(t.Lane.Call(s.Pos).Path, "?")
	return say.Quote(t.Lane.Call(s.Pos).Method + " " + path)
}

// tooSoon allows for the time that a call takes to reach the proxy, since the target's clock starts before that.
func (t *stallTally) tooSoon(notBefore time.Duration) finding {
	var early []*stalls.Stall
	var lag time.Duration
	excused := 0
	for _, s := range t.by[stalls.GivenUp] {
		short := notBefore - (s.Early - s.From)
		if s.Pos >= 0 && t.Lane.Links[s.Pos].Owner != timeline.None && !t.Lane.Proxy.TCP {
			// A first call may have been on its way ever since its request was sent.
			if travel := s.From - t.q.Sent(t.Lane.Links[s.Pos].Owner) - t.Lane.Lead(); travel < notBefore/2 {
				short -= max(travel, 0)
			}
		}
		if short <= min(timeline.Blur, notBefore/10) {
			continue
		}
		early = append(early, s)
		if stall := t.q.Excuse(timeline.Span{From: s.From - notBefore, To: s.Early}, short); stall > 0 {
			excused, lag = excused+1, max(lag, stall)
		}
	}
	if len(early) == 0 {
		return finding{}
	}
	t.q.evidence = Evidence{}
	t.cite(early)
	// The target's timer may have been running before the call came, so what happened then counts too.
	t.q.citeSpan(timeline.Span{From: max(early[0].From-notBefore, 0), To: early[0].Early})
	f := fail("%d of %s to %s were given up sooner than %s, the first after %s. A timeout that short may cut off calls that would succeed.",
		len(early), say.Count(t.judged, "stalled call"), t.Lane.Proxy.Name, say.Time(notBefore), say.Time(early[0].Early-early[0].From))
	if excused == len(early) {
		return t.q.stalled(lag, f)
	}
	return f
}
