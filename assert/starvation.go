package assert

import (
	"time"

	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// excusable tells whether a busy machine could be behind the finding. A failed baseline stands, since it must keep the
// faults from being injected.
func (q *inquiry) excusable(check Check, f finding) bool {
	_, timeless := check.(*NoDuplicateWrites)
	return f.verdict == Fail && !timeless && !q.phase.Baseline
}

// starved makes a failure inconclusive if a service was short of CPU for a tenth of the phase, or of the time that
// the failure cites.
func (q *inquiry) starved(check Check, f finding) finding {
	if !q.excusable(check, f) {
		return f
	}
	for _, span := range []timeline.Span{q.span, {From: q.evidence.Start, To: q.evidence.End}} {
		short := map[string]time.Duration{}
		for _, s := range q.Starvations {
			short[s.Service] += max(0, min(s.End, span.To)-max(s.Start, span.From))
		}
		for _, s := range q.Starvations {
			if total := short[s.Service]; total > 0 && total >= span.Length()/10 {
				q.measureTime("starved", total)
				return unsure("%s. But other programs kept the service %s from the CPU for much of %s, which could explain that. Run it again on a less busy machine.",
					f.measurement(), s.Service, say.Time(total))
			}
		}
	}
	return f
}
