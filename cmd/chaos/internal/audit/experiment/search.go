package experiment

import (
	"fmt"
	"slices"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/audit"
	"github.com/chaos/chaos/faultproxy"
)

// stepRequests is how many requests each step of a search sends.
const stepRequests = 40

// scale is a fault whose strength is a whole number.
type scale struct {
	kind  string
	most  int
	fault func(level int) faultproxy.Fault
	text  func(level int) string
}

func (t *trial) searchLatency() {
	const unit = 10 * time.Millisecond
	most := t.patience
	if timeout := t.use.Timeout; timeout != nil && timeout.Seen {
		most = min(most, 2*timeout.After.D()) // More than the timeout is all the same to the target.
	}
	t.search(scale{
		kind: audit.ByLatency, most: max(int(most/unit), 1),
		fault: func(level int) faultproxy.Fault {
			return faultproxy.Fault{Latency: &faultproxy.Latency{Delay: time.Duration(level) * unit}}
		},
		text: func(level int) string { return (time.Duration(level) * unit).String() },
	})
}

func (t *trial) searchErrorRate() {
	t.search(scale{
		kind: audit.ByErrorRate, most: 100,
		fault: func(level int) faultproxy.Fault {
			fault := t.fault(t.outage())
			fault.Probability = new(faultproxy.Probability(float64(level) / 100))
			return fault
		},
		text: func(level int) string { return fmt.Sprintf("%d%%", level) },
	})
}

// search halves the range between a level that holds and one that breaks, down to a tenth.
func (t *trial) search(s scale) {
	if !t.Search {
		return
	}
	check, _ := audit.SearchCheck(t.session.Scenario().Expectations(), t.Traffic)
	point := audit.BreakingPoint{Kind: s.kind, Phase: audit.Duration(stepRequests * t.interval)}
	for held, broke, level := 0, s.most, s.most; broke-held > max(broke/10, 1) || point.Broke == ""; level = (held + broke) / 2 {
		result := t.step(s.kind+" "+s.text(level), s.fault(level), &check)
		switch result.Verdict {
		case assert.Pass:
			held, point.Held = level, s.text(level)
		case assert.Fail:
			broke, point.Broke, point.Message = level, s.text(level), result.Message
		default:
			point.Inconclusive = result.Message
		}
		if !t.settle() || point.Inconclusive != "" || held == s.most {
			break
		}
	}
	t.use.BreakingPoints = append(slices.Clip(t.use.BreakingPoints), point)
}

// step judges a stretch of traffic at its own rate. The fault stays until the last request has ended.
func (t *trial) step(title string, fault faultproxy.Fault, check *assert.Responses) (result assert.Result) {
	phase := t.inject(title, stepRequests*t.interval, fault)
	for range stepRequests {
		t.launch(t.interval)
	}
	t.inFlight.Wait()
	t.begin(t.Proxy+": healthy", 0)
	t.session.Inspect(func(h *history.History) {
		result = assert.Judge(h, []assert.Expectation{{Phase: phase, Check: check}}).Results[0]
	})
	return result
}
