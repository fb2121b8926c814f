package audit

import (
	"fmt"
	"time"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios/audit/internal/flow"
)

// stepRequests is how many requests each step of a search sends.
const stepRequests = 40

func searches(s *subject) bool { return s.Search && !s.Healthy.Background }

// trySearch finds the least latency, and the least error rate, at which a check of the answers fails.
func trySearch(s *subject) {
	const unit = 10 * time.Millisecond
	most := s.patience
	if timeout := s.timeout(); timeout > 0 {
		most = min(most, 2*timeout) // More than the timeout is all the same to the target.
	}
	s.bisect(max(int(most/unit), 1), func(level int) history.Step {
		return s.latencyStep(history.StepSearch, time.Duration(level)*unit)
	})
	s.bisect(100, func(level int) history.Step {
		share := fmt.Sprintf("%d%%", level)
		return history.Step{Purpose: history.StepSearch, Fault: string(s.outage()), Level: share, Injected: s.faults(s.outage(), flow.Entry("probability", share))}
	})
}

// bisect halves the range between a level that holds and one that breaks, down to a tenth.
func (s *subject) bisect(most int, stepAt func(level int) history.Step) {
	for held, broke, level := 0, most, most; s.alive(); level = (held + broke) / 2 {
		step := stepAt(level)
		point := s.searchAt(step)
		switch step.Level {
		case point.Held:
			held = level
		case point.Broke:
			broke = level
		default:
			return
		}
		if held == most || broke-held <= max(broke/10, 1) {
			return
		}
	}
}

// searchAt sends a stretch of traffic at its own rate. The fault stays until the last request has ended.
func (s *subject) searchAt(step history.Step) audit.BreakingPoint {
	s.step(step, fmt.Sprintf("%s, %s", audit.Fault(step.Fault).Title(), step.Level), stepRequests*s.interval)
	for range stepRequests {
		s.launch(s.interval)
	}
	s.drain()
	s.recover()
	s.refresh()
	if len(s.BreakingPoints) == 0 {
		return audit.BreakingPoint{}
	}
	return s.BreakingPoints[len(s.BreakingPoints)-1]
}
