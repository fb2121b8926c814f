package audit

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert"
)

// DefaultP99 is what a search asks of a traffic without a responses check, besides that every request succeeds.
const DefaultP99 = time.Second

// SearchCheck is what a search tries to break: the first responses check that covers the traffic, narrowed to it.
// nth counts the responses checks before it, and is -1 for the default one.
func SearchCheck(all []assert.Expectation, traffic string) (check assert.Responses, nth int) {
	for _, e := range all {
		written, ok := e.Check.(*assert.Responses)
		if !ok {
			continue
		}
		if len(written.Traffic) == 0 || slices.Contains(written.Traffic, traffic) {
			check = *written
			check.Traffic, check.After = []string{traffic}, 0
			return check, nth
		}
		nth++
	}
	check.Traffic, check.SuccessRate, check.P99 = []string{traffic}, new(assert.Share(1)), DefaultP99
	return check, -1
}
