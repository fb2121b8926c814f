package assert

import (
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

// hears adds a sighting of the alert "Down", at a time of the last phase.
func (s *story) hears(offset time.Duration, source string, state history.AlertState) *history.Alert {
	alert := history.Alert{At: s.at(offset), Name: "Down", Source: source, State: state, Stage: history.Delivered, Receiver: "oncall"}
	switch source {
	case "alertmanager":
		alert.Stage = history.Routed
	case "prometheus":
		alert.Stage, alert.Receiver = history.Evaluated, ""
	}
	s.Alerts = append(s.Alerts, alert)
	return &s.Alerts[len(s.Alerts)-1]
}

func (s *story) reads(source string, until history.Time) {
	s.AlertSources = append(s.AlertSources, history.AlertSource{Name: source, Answered: []history.Span{{Start: ms, End: until}}})
}

// failingPhase adds a phase of 3 s in which every call fails.
func (s *story) failingPhase() *story {
	return s.phase("outage", 3*time.Second, "error").every(pace, func(v visit) {
		v.errs(ms, 2*ms, 503)
		v.answer(3*ms, 200, "queued")
	})
}

func TestAlertSilent(t *testing.T) {
	firing := history.AlertFiring
	for name, c := range map[string]struct {
		events  func(*story)
		verdict Verdict
		phrase  string
	}{
		"no source":              {func(*story) {}, Inconclusive, "silence proves nothing"},
		"a server answered":      {func(s *story) { s.reads("alertmanager", s.End) }, Pass, "No matching alert"},
		"the server went away":   {func(s *story) { s.reads("alertmanager", s.at(ms)) }, Inconclusive, "silence proves nothing"},
		"another alert came":     {func(s *story) { s.hears(ms, "webhook", firing).Name = "Other" }, Pass, ""},
		"it went to another":     {func(s *story) { s.hears(ms, "webhook", firing).Receiver = "tickets" }, Pass, ""},
		"it fired":               {func(s *story) { s.hears(time.Second, "webhook", firing) }, Fail, `delivered to "oncall" after 1s`},
		"word of it came late":   {func(s *story) { s.hears(4*time.Second, "webhook", firing).Since = s.at(time.Second) }, Fail, ""},
		"it fired in a baseline": {func(s *story) { s.hears(-500*ms, "webhook", firing) }, Inconclusive, "baseline"},
		"it is on its way": {func(s *story) {
			s.reads("alertmanager", s.End)
			s.hears(time.Second, "alertmanager", firing)
		}, Inconclusive, "on its way"},
		"it was inhibited": {func(s *story) {
			s.reads("alertmanager", s.End)
			s.hears(time.Second, "prometheus", firing)
			s.hears(1100*ms, "alertmanager", history.AlertSuppressed)
		}, Pass, ""},
		"the phase is not over": {func(s *story) {
			s.reads("alertmanager", s.End)
			s.last().Unfinished = true
		}, Inconclusive, "So far"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory().failingPhase()
			c.events(s)
			s.want(t, &AlertSilent{Alerts{Name: "Down", Receiver: "oncall"}}, c.verdict, c.phrase)
		})
	}
}
