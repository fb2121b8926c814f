package gates

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/audit/internal/flow"
)

// expectPauses holds the target to half of the shortest pause that was seen, which leaves room for jitter.
func (s subject) expectPauses(p *phase, r audit.Reaction) {
	// A busy machine alone can put this much between two attempts.
	const noise = 50 * time.Millisecond
	const pauses = 10
	if r.Attempts < 2 || r.Pause.D() < noise || s.Retries == nil || len(s.Retries.Pauses) == 0 {
		return
	}
	needed := timeFor(math.Ceil(pauses/float64(r.Attempts-1)), cmp.Or(p.rate, s.rate)) + s.callTime(pauses)
	if s.Healthy.Background {
		needed = pauses * slices.Max(s.Retries.Pauses).D()
	}
	if needed > 15*time.Second {
		return // Such a phase would slow every run of the gates.
	}
	p.length = max(p.length, seconds(needed))
	p.checks = append(p.checks, s.calls("retries", flow.Entry("min_pause", (r.Pause.D()/2).Round(time.Millisecond))).measured(r.Pause))
}

// ridesOut holds the target to trying a refused connection again. The proxy cannot count those attempts, so the
// refusal ends well before the target would give up, and its requests must be served. Half of them will do, since one
// that meets a connection as it is cut may fail anyway.
func (s subject) ridesOut(r audit.Reaction) []phase {
	refusal, _ := s.Reaction(audit.Refused)
	if r.Requests == 0 || r.Failed > 0 || r.Changed {
		return nil
	}
	length := min(refusal.Wait.D()/4, 500*time.Millisecond).Round(10 * time.Millisecond)
	p := phase{name: r.Fault.Title(), length: length, faults: r.Injected, onlyStep: s.step}
	// Enough requests for a share must begin in that short time.
	p.rate = max(s.rate, scenarios.Rate(math.Ceil(12/length.Seconds())))
	if p.rate > s.mostRate {
		return nil
	}
	const half, toTheEnd = "success_rate: 50%", "include_in_flight: true"
	p.checks = append([]*check{s.responses(statuses(s.Healthy.Statuses), half, toTheEnd)}, s.noFallback(half, toTheEnd)...)
	return []phase{p, s.recovery()}
}
