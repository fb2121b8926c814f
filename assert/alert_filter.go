package assert

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// Alerts selects the alerts that a check looks at.
type Alerts struct {
	Name     string            `yaml:"name" chaos:"short" doc:"The alert's name; * matches any text."`
	Labels   map[string]string `yaml:"labels" doc:"Labels that the alert must have; * in a value matches any text."`
	Receiver string            `yaml:"receiver" doc:"Who must get it."`
	Stage    Stage             `yaml:"stage" doc:"How far it must have come; delivered if a receiver is given, and otherwise any."`
	Window   `yaml:",inline"`
}

// Stage is how far an alert has come: evaluated by Prometheus, routed by Alertmanager, or delivered.
type Stage string

// Values lists the stages in order.
func (Stage) Values() []string {
	return []string{string(history.Evaluated), string(history.Routed), string(history.Delivered)}
}

// UnmarshalText reads one of Values.
func (s *Stage) UnmarshalText(text []byte) error {
	if !slices.Contains(s.Values(), string(text)) {
		return fmt.Errorf("%q is not one of %s", text, strings.Join(s.Values(), ", "))
	}
	*s = Stage(text)
	return nil
}

// MarshalText writes the stage as it is read.
func (s Stage) MarshalText() ([]byte, error) { return []byte(s), nil }

// Validate refuses a receiver at a stage that has none.
func (a *Alerts) Validate() error {
	if a.Receiver != "" && a.Stage == Stage(history.Evaluated) {
		return errors.New("an alert has no receiver until it is routed; use stage routed or delivered, or leave the receiver out")
	}
	return nil
}

func (a *Alerts) subject() string { return a.Name }

// stage is how far an alert must have come to count. Alertmanager may silence what Prometheus lists, so where it is
// read, Prometheus's word is not enough.
func (a *Alerts) stage(h *history.History) history.AlertStage {
	switch {
	case a.Stage != "":
		return history.AlertStage(a.Stage)
	case a.Receiver != "":
		return history.Delivered
	case slices.ContainsFunc(h.AlertSources, func(s history.AlertSource) bool { return s.Name == "alertmanager" }):
		return history.Routed
	}
	return history.Evaluated
}

func reached(alert *history.Alert, stage history.AlertStage) bool {
	stages := Stage("").Values()
	return slices.Index(stages, string(alert.Stage)) >= slices.Index(stages, string(stage))
}

// is reports whether a sighting has the name and labels. One that has only text must have them as words.
func (a *Alerts) is(alert *history.Alert) bool {
	has := func(pattern, value string, present bool) bool {
		if present {
			return globFor(pattern)(value)
		}
		return alert.Name == "" && mentions(alert.Text, pattern)
	}
	for name, pattern := range a.Labels {
		if value, present := alert.Labels[name]; !has(pattern, value, present) {
			return false
		}
	}
	return a.Name == "" || has(a.Name, alert.Name, alert.Name != "")
}

func mentions(text, pattern string) bool {
	words := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "")), `\*`, `.*`)
	return regexp.MustCompile(`(^|[^\pL\pN_-])` + words + `($|[^\pL\pN_-])`).MatchString(text)
}

func (a *Alerts) sentTo(alert *history.Alert) bool {
	return a.Receiver == "" || globFor(a.Receiver)(alert.Receiver)
}

// sightings returns the indexes of those with the name and labels, in the order of time. The message that resolves
// one is among them even if its own text lacks the words.
func (a *Alerts) sightings(h *history.History) []int {
	var found []int
	threads, chosen := alertThreads(h), map[int]bool{}
	for _, i := range inTimeOrder(h) {
		if a.is(&h.Alerts[i]) || h.Alerts[i].State == history.AlertResolved && chosen[threads[i]] {
			found = append(found, i)
			chosen[threads[i]] = true
		}
	}
	return found
}

// counted keeps the sightings that came far enough, and to the receiver.
func (a *Alerts) counted(h *history.History, sightings []int) []int {
	stage := a.stage(h)
	return slices.DeleteFunc(slices.Clone(sightings), func(i int) bool { return !reached(&h.Alerts[i], stage) || !a.sentTo(&h.Alerts[i]) })
}

// title names the alert at the start of a sentence.
func (a *Alerts) title() string {
	switch {
	case len(a.Labels) > 0:
		return "The alert " + a.Name + labelText(a.Labels)
	case a.Name != "":
		return "The alert " + a.Name
	}
	return "An alert"
}

// firingAt returns the sightings that show an alert to be firing at t: for each alert and source, the one at which
// it began.
func firingAt(h *history.History, sightings []int, t history.Time) []int {
	threads, began := alertThreads(h), map[int]int{}
	for _, i := range sightings {
		alert := &h.Alerts[i]
		if alert.At > t {
			break
		}
		if alert.State == history.AlertResolved || alert.State == history.AlertPending {
			delete(began, threads[i])
		} else if _, firing := began[threads[i]]; !firing {
			began[threads[i]] = i
		}
	}
	return slices.Sorted(maps.Values(began))
}

// arrival says how far a sighting had come.
func arrival(alert *history.Alert) string {
	switch alert.Stage {
	case history.Delivered:
		return "was delivered to " + format.Quote(alert.Receiver)
	case history.Routed:
		return "was routed to " + format.Quote(alert.Receiver)
	}
	return "was firing in Prometheus"
}

func (ev *evaluation) citeAlert(i int) {
	ev.cite(&ev.evidence.Alerts, i, facts.Span{From: ev.Alerts[i].At, To: ev.Alerts[i].At})
}

// sourceOf names the API that shows a stage.
var sourceOf = map[history.AlertStage]string{history.Evaluated: "prometheus", history.Routed: "alertmanager"}

// watched reports whether an API answered throughout the span, but for a poll at either end.
func (ev *evaluation) watched(source string, s facts.Span) bool {
	poll := min(time.Second, s.Length()/2)
	return slices.ContainsFunc(ev.AlertSources, func(known history.AlertSource) bool {
		return known.Name == source && slices.ContainsFunc(known.Answered, func(answered history.Span) bool {
			return answered.Start <= s.From+poll && answered.End >= s.To-poll
		})
	})
}

// unreadable objects if an alert at the stage could have gone unnoticed in the span.
func (a *Alerts) unreadable(ev *evaluation, s facts.Span) finding {
	api := sourceOf[a.stage(ev.History)]
	configured := false
	for _, source := range ev.AlertSources {
		configured = configured || source.Name == api
		errs := slices.DeleteFunc(slices.Clone(source.Errors), func(e history.SourceError) bool { return source.Name == "receiver" && (e.Refused || !s.Has(e.At)) })
		switch {
		case source.Name == "receiver" && len(errs) > 0:
			return inconclusive("The alert receiver got a delivery that it could not read, which may have been this alert: %s", errs[0].Error)
		case source.Name != api || ev.watched(api, s):
		case len(errs) > 0:
			return inconclusive("%s could not be read throughout the phase: %s", api, errs[len(errs)-1].Error)
		default:
			return inconclusive("%s did not answer throughout the phase.", api)
		}
	}
	if a.Stage != "" && api != "" && !configured {
		return inconclusive("The stage %s is read from %s. Give its URL under the top-level alerts key.", a.Stage, api)
	}
	return finding{}
}

// refusal tells of a delivery in the span that the real service would have turned away, or is empty.
func refusal(h *history.History, s facts.Span) string {
	for _, source := range h.AlertSources {
		for _, e := range source.Errors {
			if e.Refused && s.Has(e.At) {
				return "The receiver refused " + e.Error + "."
			}
		}
	}
	return ""
}
