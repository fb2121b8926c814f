package assert

import (
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

func TestAlertResolves(t *testing.T) {
	type sighting struct {
		at     time.Duration
		source string
		state  history.AlertState
	}
	fires := sighting{-2 * time.Second, "webhook", history.AlertFiring}
	resolves := func(at time.Duration) sighting { return sighting{at, "webhook", history.AlertResolved} }
	for name, c := range map[string]struct {
		sightings []sighting
		verdict   Verdict
		phrase    string
	}{
		"in time":              {[]sighting{fires, resolves(time.Second)}, Pass, "after 1s"},
		"late":                 {[]sighting{fires, resolves(2500 * ms)}, Fail, "should have within 2s"},
		"never":                {[]sighting{fires}, Fail, "still firing"},
		"it never fired":       {[]sighting{resolves(time.Second)}, Fail, "never fired"},
		"it fires again":       {[]sighting{fires, resolves(time.Second), {2500 * ms, "webhook", history.AlertFiring}}, Fail, "still firing"},
		"during the outage":    {[]sighting{fires, resolves(-time.Second)}, Inconclusive, "before this phase"},
		"Slack is not told":    {[]sighting{fires, {-time.Second, "slack", history.AlertFiring}, resolves(time.Second)}, Pass, ""},
		"it was only silenced": {[]sighting{{-time.Second, "alertmanager", history.AlertFiring}, {ms, "alertmanager", history.AlertSuppressed}}, Fail, "still firing"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory().failingPhase().phase("recovery", 3*time.Second)
			for _, seen := range c.sightings {
				s.hears(seen.at, seen.source, seen.state)
			}
			s.want(t, &AlertResolves{Alerts: Alerts{Name: "Down"}, Within: 2 * time.Second}, c.verdict, c.phrase)
		})
	}
}
