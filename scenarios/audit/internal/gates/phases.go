package gates

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/audit/internal/flow"
)

// holding is a phase under the faults of a reaction, with what users got and more checks, and then the recovery.
func (s subject) holding(r audit.Reaction, more ...*check) []phase {
	p := s.faulted(r)
	p.checks = append(more, s.users(r)...)
	if r.Fault == audit.LongWait && r.Unanswered {
		return []phase{p} // Those who wait are lost for an hour.
	}
	return []phase{p, s.recovery()}
}

func (s subject) plain(r audit.Reaction) []phase { return s.holding(r) }

func (s subject) stalls(r audit.Reaction) []phase {
	stall := r.Stall
	if r.Fault == audit.Hang {
		stall = s.Timeout
	}
	if stall == nil {
		return nil
	}
	var checks []*check
	within := withMargin(stall.After)
	if stall.Seen {
		checks = append(checks, s.calls("timeout_fires", flow.Entry("within", within)).measured(stall.After))
	} else {
		within = s.wantedTimeout()
	}
	if stall.Seen && stall.Released && r.Fault == audit.Hang {
		checks = append(checks, s.calls("cancels", flow.Entry("within", within)))
	}
	phases := s.holding(r, checks...)
	phases[0].length = max(phases[0].length, seconds(within*3/2+timeFor(2, cmp.Or(phases[0].rate, s.rate))+s.callTime(2)))
	return phases
}

// wantedTimeout is the limit for a timeout that the target has yet to get.
func (s subject) wantedTimeout() time.Duration {
	switch t := s.Timeout; {
	case t == nil:
		return time.Second
	case t.Seen:
		return withMargin(t.After)
	default:
		return max(withMargin(t.Suggested), time.Second)
	}
}

func (s subject) fails(r audit.Reaction) []phase {
	if s.Healthy.Background {
		return s.keepsWork(r)
	}
	phases := s.holding(r)
	if s.Breaker.Opened() && s.Breaker.Cooldown != nil && len(s.Replicas)+len(s.Standbys) == 0 {
		s.expectOpening(&phases[0], r)
	}
	return phases
}

// expectOpening raises the rate until the time between two probes holds twice the requests that prove an open breaker.
func (s subject) expectOpening(p *phase, r audit.Reaction) {
	proof := 20.0
	if s.Healthy.Cached { // The run must be one that the cache gives less than once in a million.
		proof = max(proof, 2*math.Log(1e-6)/math.Log(1-float64(s.Healthy.Callers)/float64(s.Healthy.Requests)))
	}
	betweenProbes := s.Breaker.Cooldown.After.D().Seconds() / float64(max(s.Breaker.Copies, 1))
	needed := scenarios.Rate(math.Ceil(proof / betweenProbes))
	if needed > 2*s.mostRate {
		return // Too few requests fit in to prove it at all.
	}
	p.rate = 0
	if needed = min(needed, s.mostRate); needed > s.rate {
		p.rate = needed
	}
	rate, requests := cmp.Or(p.rate, s.rate), 0
	for _, opening := range s.Breaker.Openings {
		requests = max(requests, opening.Requests)
	}
	took := timeFor(float64(requests), rate)
	if s.Breaker.Threshold == 0 { // The failures must outweigh the healthy calls before them.
		took += s.warmup + s.healthy().length
	}
	within := seconds(took*3/2 + r.Wait.D()*time.Duration(max(s.Breaker.Copies, 1)) + time.Second)
	p.length = within + seconds(timeFor(proof, rate))
	opens := s.calls("breaker_opens", flow.Entry("within", within))
	opens.comment = fmt.Sprintf("measured at most %d failed calls", s.Breaker.MostCalls())
	p.checks = append([]*check{opens}, p.checks...)
}

// keepsWork holds background work that failed to being tried again.
func (s subject) keepsWork(r audit.Reaction) []phase {
	phases := s.holding(r)
	if r.Repeat == nil || !r.Repeat.Seen {
		return phases
	}
	if s.Healthy.CarriesID {
		within := seconds(2*r.Repeat.After.D()+phases[0].length) + s.recoveryTime()
		phases[1].length = max(phases[1].length, within)
		phases[1].checks = append(phases[1].checks, s.calls("delivered", flow.Entry("within", within)))
	}
	if r.Attempts < 2 { // The repeat must come while the fault lasts.
		phases[0].length += seconds(2 * r.Repeat.After.D())
	}
	phases[0].checks = append([]*check{s.calls("retries", "min_attempts: 2")}, phases[0].checks...)
	if r.Fault == s.Outage().Fault {
		s.expectPauses(&phases[0], r)
	}
	return phases
}

// attempts holds the target to retrying if it did, and to no more attempts than it made.
func (s subject) attempts(seen int) *check {
	var least string
	if seen > 1 {
		least = "min_attempts: 2"
	}
	return s.calls("retries", least, flow.Entry("max_attempts", seen))
}

// countsAttempts reports whether one more attempt would show: a breaker that opens first would hide it.
func (s subject) countsAttempts(r audit.Reaction) bool {
	return r.Attempts > 0 && !s.Healthy.Background && s.Retries != nil && !s.Retries.AtLeast &&
		(r.StoppedAfter == 0 || r.StoppedAfter > s.Retries.Attempts)
}

// counting leaves room between requests for one more attempt, which is what a check must see.
func (s subject) counting(r audit.Reaction, checks ...*check) []phase {
	roomy := r
	if r.Attempts > 1 {
		roomy.Wait = 2 * max(r.Wait, r.Longest)
	} else if s.Breaker.Opened() {
		roomy.Wait = max(r.Wait, audit.Duration(200*time.Millisecond))
	}
	p := s.faulted(roomy)
	p.checks = append(checks, s.users(r)...)
	return []phase{p, s.recovery()}
}

func (s subject) retries(r audit.Reaction) []phase {
	if !s.countsAttempts(r) {
		return nil
	}
	attempts := s.Retries.Attempts
	phases := s.counting(r, s.attempts(attempts))
	if r.StoppedAfter == 0 {
		s.expectPauses(&phases[0], r)
		return phases
	}
	// Only whole requests fail, and too few to open the breaker.
	p := &phases[0]
	p.faults = nil
	for _, fault := range r.Injected {
		p.faults = append(p.faults, flow.With(fault, flow.Entry("first", (r.StoppedAfter-1)/attempts*attempts)))
	}
	return phases
}

func (s subject) resets(r audit.Reaction) []phase {
	switch {
	case s.Outage().Fault == audit.Reset:
		return nil // Other gates have it.
	case s.Healthy.Background:
		return s.keepsWork(r)
	case s.countsAttempts(r) && r.Replays == 0 && r.StoppedAfter == 0:
		return s.counting(r, s.attempts(r.Attempts))
	}
	return s.holding(r)
}

// refuses can count attempts only for a service that is intercepted.
func (s subject) refuses(r audit.Reaction) []phase {
	if r.Attempts == 0 || s.Breaker.Opened() {
		return s.holding(r)
	}
	return s.counting(r, s.attempts(r.Attempts))
}

func (s subject) throttles(r audit.Reaction) []phase {
	phases := s.holding(r)
	if s.Healthy.Background {
		phases = s.keepsWork(r)
	}
	if r.HonoursRetryAfter() {
		phases[0].checks = append(phases[0].checks, s.calls("retries", "honors_retry_after: true"))
	}
	return phases
}

func (s subject) notFound(r audit.Reaction) []phase {
	var checks []*check
	if r.Attempts == 1 && !s.Healthy.Background {
		checks = append(checks, s.attempts(1))
	}
	if !s.Breaker.Opened() {
		return s.holding(r, checks...)
	}
	if r.StoppedAfter == 0 {
		checks = append(checks, s.calls("breaker_stays_closed"))
	}
	phases := s.holding(r, checks...)
	// It takes as many failures as opened the breaker, and then the requests that would show it open.
	requests := float64(s.Breaker.MostCalls()*max(s.Breaker.Copies, 1)+30) * float64(s.Healthy.Requests) / float64(max(s.Healthy.Callers, 1))
	phases[0].rate, phases[0].length = 0, max(phases[0].length, seconds(timeFor(requests, s.rate)))
	return phases
}

// crowded makes calls slow but successful, at a rate that would put well over the limit in flight.
func (s subject) crowded(hang audit.Reaction) []phase {
	if s.Limit == nil || s.Timeout == nil || len(s.Limit.Unsteady) > 0 {
		return nil
	}
	latency := min(s.Timeout.After.D()*3/5, time.Second).Round(10 * time.Millisecond)
	// The check does not count the requests of a call's last 100 ms as demand, since they may yet call.
	counted := max(latency-110*time.Millisecond, time.Millisecond)
	limit := s.wantedLimit()
	rate := scenarios.Rate(math.Ceil(float64(max(s.Limit.Each, 1)*limit*3/2+4) / counted.Seconds()))
	if rate > s.mostRate {
		return nil
	}
	p := phase{name: "crowd", length: 3 * time.Second, rate: max(rate, s.rate), onlyStep: s.step}
	for _, fault := range hang.Injected {
		p.faults = append(p.faults, strings.Replace(fault, flow.Hang, flow.Entry("latency", latency), 1))
	}
	if !s.Limit.Seen {
		return []phase{p} // Only a finding has a check for it.
	}
	p.checks = []*check{s.calls("bulkhead_holds", flow.Entry("max_concurrent", limit))}
	// Requests that queued behind the limit must be worked off first.
	return []phase{p, s.recoveryWithin("recovery", s.recoveryTime()+2*time.Second)}
}

// wantedLimit is the limit that was seen or, without one, half of what was seen in flight.
func (s subject) wantedLimit() int {
	if s.Limit.Seen {
		return s.Limit.Calls
	}
	return max(s.Limit.Calls/2, 1)
}

func (s subject) losesReplies(r audit.Reaction) []phase {
	if !s.Healthy.Writes || r.Duplicates > 0 || s.Healthy.Crowded {
		return s.counting(r)
	}
	return s.counting(r, s.calls("no_duplicate_writes"))
}

// staysDown holds a cache to hiding an outage for most of the time that it did.
func (s subject) staysDown(r audit.Reaction) []phase {
	length := r.Lasted.D()
	if r.Failed > 0 {
		length = length*2/3 - s.Healthy.CallGap.D()
	}
	if length < time.Second {
		return nil
	}
	p := phase{name: r.Fault.Title(), length: length.Truncate(time.Second), faults: r.Injected, onlyStep: s.step}
	p.checks = []*check{s.served(statuses(s.Healthy.Statuses)), s.waits(r.Longest)}
	return []phase{p, s.recovery()}
}

// cutsBody is the one gate that asks for an error, since the worse answer is a success.
func (s subject) cutsBody(r audit.Reaction) []phase {
	if r.Failed == r.Requests && r.Error == "" && r.Status/100 == 5 && !s.Healthy.Cached {
		return s.holding(r, s.responses("status: 5xx"))
	}
	return s.holding(r)
}

// slowErrors is only there for a finding's check.
func (s subject) slowErrors(r audit.Reaction) []phase {
	if r.LeftOpen == 0 {
		return nil
	}
	return []phase{s.faulted(r), s.recovery()}
}

// unreachable first empties the target's pool, so that it has to connect.
func (s subject) unreachable(r audit.Reaction) []phase {
	phases := s.holding(r)
	refusal, tried := s.Reaction(audit.Refused)
	if !tried {
		return phases
	}
	cut := phase{name: "connections are cut", length: 100 * time.Millisecond, rate: phases[0].rate, onlyStep: s.step, faults: refusal.Injected}
	return append([]phase{cut}, phases...)
}

// settles holds the target to getting over a fault that does not end.
func (s subject) settles(r audit.Reaction) []phase {
	if r.Settled == nil {
		return nil
	}
	p := s.recoveryWithin(r.Fault.Title(), s.settlingTime(r))
	p.faults = r.Injected
	if !r.Settled.Seen {
		p.checks = nil
	}
	return []phase{p}
}

func (s subject) settlingTime(r audit.Reaction) time.Duration {
	if !r.Settled.Seen {
		return seconds(r.Settled.After.D())
	}
	return seconds(2*r.Settled.After.D()+s.wantedTimeout()) + s.recoveryTime()
}

// failsOver holds users to what they got while one replica was in trouble.
func (s subject) failsOver(f audit.Failover) []phase {
	r := f.Reaction
	r.Changed = false // The others' answers are no fallback.
	phases := s.holding(r)
	p := &phases[0]
	p.name = r.Fault.Title() + " from " + f.Down
	p.length = max(p.length, seconds(timeFor(12, cmp.Or(p.rate, s.rate))))
	if f.Settled && r.Failed > 0 {
		// Where in a round of health checks the fault begins is chance.
		after := seconds(2*f.After.D() + time.Second)
		p.rate, p.length = 0, after+seconds(max(timeFor(20, s.rate), s.callTime(2)))
		p.checks = []*check{s.served(statuses(s.Healthy.Statuses), flow.Entry("after", after)).measured(f.After)}
		p.checks = append(p.checks, s.noFallback(flow.Entry("after", after))...)
		if !r.Unanswered && r.Error == "" {
			p.checks = append(p.checks, s.waits(max(r.Wait, r.Longest)))
		}
	}
	return phases
}
