package lockin

import (
	"fmt"
	"math"
	"time"

	"github.com/chaos/chaos/cmd/chaos/internal/audit"
	"github.com/chaos/chaos/scenarios"
)

// The kinds of scenario.
const (
	hangs        = "hangs"
	fails        = "fails"
	retries      = "retries"
	crowded      = "crowded"
	losesReplies = "loses-replies"
)

// scenarios has one for each kind that the audit has something to say about. Each starts its services afresh,
// so that a breaker which one has opened hides nothing from the next.
func (s subject) scenarios() []scenario {
	var all []scenario
	for _, write := range []func() (scenario, bool){s.hangs, s.fails, s.retries, s.crowded, s.losesReplies} {
		if sc, ok := write(); ok {
			all = append(all, sc)
		}
	}
	return all
}

func (s subject) hangs() (scenario, bool) {
	t := s.Timeout
	r, tried := s.Reaction(audit.Hang)
	if t == nil || !tried {
		return scenario{}, false
	}
	within := withMargin(t.After)
	fires := check{comment: "measured " + t.After.String()}
	cancels := check{gap: !t.Released, comment: "the call stayed open."}
	if !t.Seen {
		within, fires = withMargin(t.Suggested), check{gap: true, comment: "a timeout was " + t.String() + "."}
	} else if t.Released {
		cancels.comment = ""
	}
	fires.text, cancels.text = s.callCheck("timeout_fires", entry("within", within)), s.callCheck("cancels", entry("within", within))
	length := 2*within + timeFor(10, s.rate)
	if t.Seen {
		length += r.Wait.D()
	}
	return s.scenario(hangs, "hangs", phase{
		name: "hang", length: max(seconds(length), 3*time.Second), fault: s.fault(audit.Hang), checks: []check{fires, cancels, s.answer(r)},
	}), true
}

func (s subject) fails() (scenario, bool) {
	kind := audit.Outage(s.dependency.TCP)
	if s.Breaker.Opened() {
		kind = s.Breaker.Fault
	}
	r, tried := s.Reaction(kind)
	p := phase{name: "outage", length: max(3*time.Second, seconds(timeFor(20, s.rate)+2*r.Wait.D())), fault: s.fault(kind)}
	switch {
	case s.dependency.TCP || s.Breaker == nil: // The check cannot count calls on pooled connections.
	case s.Breaker.Opened():
		s.expectOpening(&p, r)
	default:
		p.checks = []check{{text: s.callCheck("breaker_opens"), gap: true, comment: "no breaker was seen to open."}}
	}
	p.checks = append(p.checks, s.answer(r))
	return s.scenario(fails, "fails", p), tried
}

// expectOpening raises the rate until a cooldown holds twice the requests that prove an open breaker.
func (s subject) expectOpening(p *phase, r audit.Reaction) {
	var took time.Duration
	for _, opening := range s.Breaker.Openings {
		took = max(took, opening.Took.D())
	}
	if s.Breaker.Threshold == 0 { // The failures must outweigh the healthy calls before them.
		took += s.warmup + s.healthy().length
	}
	within := seconds(took*3/2 + r.Wait.D() + time.Second)
	proof := 20 * float64(s.Healthy.Requests) / float64(s.Healthy.Callers)
	if needed := scenarios.Rate(math.Ceil(proof / s.Breaker.Cooldown.After.D().Seconds())); needed > s.rate {
		p.rate = needed
	}
	p.length = within + seconds(timeFor(proof, max(p.rate, s.rate)))
	p.checks = []check{{text: s.callCheck("breaker_opens", entry("within", within)), comment: fmt.Sprintf("measured at most %d failed calls", s.Breaker.MostCalls())}}
}

// apart is a phase whose requests do not overlap, so that their calls can be counted without any header, and the
// first has made all its attempts before others open a breaker.
func (s subject) apart(name string, r audit.Reaction) phase {
	const requests = 6
	interval := 2*r.Wait.D() + 300*time.Millisecond // Room for one more attempt, which is what the check must see.
	p := phase{name: name, fault: s.fault(r.Fault), length: seconds(timeFor(requests, s.rate) + interval)}
	rate := scenarios.Rate(time.Second / interval)
	if rate == 0 {
		rate = scenarios.Rate(max(time.Minute/interval, 1)) / 60
	}
	if rate < s.rate && (!s.Healthy.Traced || s.Breaker.Opened()) {
		p.rate, p.length = rate, seconds(timeFor(requests, rate))
	}
	return p
}

func (s subject) retries() (scenario, bool) {
	r, tried := s.Reaction(audit.Unavailable)
	if !tried || s.Retries == nil || s.Retries.AtLeast {
		return scenario{}, false
	}
	if s.Breaker.Opened() && s.Breaker.Fault == r.Fault && s.Breaker.MostCalls() <= s.Retries.Attempts {
		return scenario{}, false // The breaker would hide a further attempt, so the check could not fail.
	}
	p := s.apart("errors", r)
	p.checks = []check{{text: s.callCheck("retries", entry("max_attempts", s.Retries.Attempts))}}
	return s.scenario(retries, "answers with errors", p), true
}

// crowded makes calls slow but successful, at a rate that would put well over the limit in flight.
func (s subject) crowded() (scenario, bool) {
	const mostRate = 500
	if s.Limit == nil || !s.Limit.Seen || s.Timeout == nil || s.dependency.TCP {
		return scenario{}, false
	}
	latency := min(s.Timeout.After.D()*3/5, time.Second).Round(10 * time.Millisecond)
	// The check does not count the requests of a call's last 100 ms as demand, since they may yet call.
	counted := max(latency-110*time.Millisecond, time.Millisecond)
	rate := scenarios.Rate(math.Ceil(float64(s.Limit.Calls*3/2+4) / counted.Seconds()))
	p := phase{
		name: "crowd", length: 3 * time.Second, fault: mapping(s.proxy, entry("latency", latency)),
		checks: []check{{text: s.callCheck("bulkhead_holds", entry("max_concurrent", s.Limit.Calls))}},
	}
	if rate > s.rate {
		p.rate = rate
	}
	return s.scenario(crowded, "is slow and crowded", p), rate <= mostRate
}

func (s subject) losesReplies() (scenario, bool) {
	r, tried := s.Reaction(audit.LostReply)
	p := s.apart("lost replies", r)
	p.checks = []check{{text: s.callCheck("no_duplicate_writes")}}
	if r.Duplicates > 0 {
		p.checks[0].gap, p.checks[0].comment = true, fmt.Sprintf("one write reached the upstream %d times.", r.Duplicates+1)
	}
	return s.scenario(losesReplies, "loses replies", p), tried && s.Healthy.Writes && !s.Healthy.Crowded
}
