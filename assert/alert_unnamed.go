package assert

import (
	"cmp"
	"slices"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// unnamed objects if a delivery told of alerts that it did not name, one of which may be the check's.
func (a *Alerts) unnamed(ev *evaluation, s facts.Span, sightings []int) finding {
	if len(sightings) == 0 && (ev.watched("alertmanager", s) || ev.watched("prometheus", s)) {
		return finding{} // A server names all of its alerts, and had no such one.
	}
	order, threads := inTimeOrder(ev.History), alertThreads(ev.History)
	stillFiring := map[int]bool{}
	for _, i := range firingAt(ev.History, order, s.From) {
		stillFiring[threads[i]] = true
	}
	// mostValues is, for each thread, the most values that a title of it has shown.
	mostValues := map[int]int{}
	for _, i := range order {
		alert := &ev.Alerts[i]
		title := parseTitle(cmp.Or(alert.Title, alert.Text))
		// A title shows only what its alerts have in common, the resolved ones included.
		several := title.firing > 1 || title.firing == 1 && len(title.values()) < mostValues[threads[i]]
		mostValues[threads[i]] = max(mostValues[threads[i]], len(title.values()))
		current := s.Has(alert.At) || alert.At < s.From && stillFiring[threads[i]]
		switch {
		case !current || !a.sentTo(alert):
		case a.mayBeOmitted(alert):
			return a.omitted(ev, i)
		case several && alert.Name == "" && !a.is(alert) && !a.namesAnother(ev.History, title):
			ev.citeAlert(i)
			return inconclusive("The message %s is about several alerts and does not name them all, so this one may be among them. Group by alertname and send the alerts to a webhook too, or give alertmanager under the top-level alerts key.",
				describeAlert(alert))
		}
	}
	return finding{}
}

// namesAnother reports whether a title holds what the run has seen to be the name of some other alert.
func (a *Alerts) namesAnother(h *history.History, title groupTitle) bool {
	values := title.values()
	return a.Name != "" && slices.ContainsFunc(h.Alerts, func(other history.Alert) bool {
		return other.Name != "" && slices.Contains(values, other.Name) && !globFor(a.Name)(other.Name)
	})
}

// mayBeOmitted reports whether the alerts that a delivery left out may include the check's.
func (a *Alerts) mayBeOmitted(alert *history.Alert) bool {
	if alert.Omitted == nil {
		return false
	}
	allows := func(label, pattern string) bool {
		value, known := alert.Omitted.Labels[label]
		return !known || globFor(pattern)(value)
	}
	for label, pattern := range a.Labels {
		if !allows(label, pattern) {
			return false
		}
	}
	return a.Name == "" || allows("alertname", a.Name)
}

func (a *Alerts) omitted(ev *evaluation, i int) finding {
	alert := &ev.Alerts[i]
	ev.citeAlert(i)
	return inconclusive("A delivery to %s left out %s, which may include this one. Raise max_alerts in the webhook's settings.",
		format.Quote(alert.Receiver), format.Count(alert.Omitted.Count, "alert"))
}
