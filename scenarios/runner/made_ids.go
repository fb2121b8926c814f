package runner

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner/internal/record"
	"github.com/chaos/chaos/scenarios/runner/internal/traffic"
)

// followIDs has the recorder follow the ids that `delivered` checks name into the calls through a local proxy. It
// returns how much of each call the proxy must keep for that.
func (s *Session) followIDs(proxy string) (keptContent int) {
	var patience time.Duration
	for _, t := range s.scenario.Traffic {
		patience = max(patience, t.Timeout)
	}
	var paths []string
	for _, e := range s.scenario.Expectations() {
		check, ok := e.Check.(*assert.Delivered)
		if !ok || check.Proxy != proxy || check.ID == "" || slices.Contains(paths, check.ID) {
			continue
		}
		paths, keptContent = append(paths, check.ID), record.SearchedContent
		s.recorder.WatchIDs(proxy, check.ID, patience, func(answer history.Response) string {
			id, err := traffic.Capture(scenarios.Capture{JSON: check.ID}, answer)
			if err != nil || id == "null" {
				return ""
			}
			return id
		})
	}
	return keptContent
}
