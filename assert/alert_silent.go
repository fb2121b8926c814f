package assert

import (
	"cmp"
	"slices"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/say"
)

// AlertSilent holds when no matching alert fired.
type AlertSilent struct {
	Alerts `yaml:",inline"`
}

func (*AlertSilent) name() string { return "alert_silent" }

func (c *AlertSilent) judge(q *inquiry) finding {
	sightings := c.sightings(q.History)
	counted := c.counted(q.History, sightings)
	loud := firedIn(q, counted)
	q.count("fired", len(loud))
	if len(loud) == 0 {
		return q.atEnd(cmp.Or(c.doubt(q, sightings), pass("No matching alert fired in %s.", say.Time(q.window.Length()))))
	}
	alert := &q.Alerts[loud[0]]
	name := say.Quote(cmp.Or(alert.Name, alert.Text))
	q.citeAlert(loud[0])
	threads := alertThreads(q.History)
	same := slices.DeleteFunc(counted, func(i int) bool { return threads[i] != threads[loud[0]] })
	switch {
	case !q.phase.Baseline && q.alreadyFiring(same) >= 0:
		return unsure("The alert %s was already firing in the baseline, so it says nothing about this phase. Let it resolve first, or narrow the check with name or labels.", name)
	case alert.At < q.conditionsBegan() && !q.phase.Baseline:
		return unsure("The alert %s was still firing from an earlier phase. Put a phase between them in which it can resolve, or use after.", name)
	}
	return fail("The alert %s %s after %s, but should have stayed silent.", name, arrival(alert), q.since(max(alert.At, q.span.From)))
}

// firedIn returns the sightings of alerts that fired in the window, also if word of it came later, and then of
// those that were firing as it began.
func firedIn(q *inquiry, sightings []int) []int {
	var fired []int
	for _, i := range sightings {
		alert := &q.Alerts[i]
		if q.window.Has(alert.At) || alert.At >= q.window.To && alert.Since != 0 && q.window.Has(alert.Since) {
			fired = append(fired, i)
		}
	}
	fired = append(fired, firingAt(q.History, sightings, q.window.From)...)
	return slices.DeleteFunc(fired, func(i int) bool { return q.Alerts[i].State != history.AlertFiring })
}

// doubt objects where silence proves nothing.
func (c *AlertSilent) doubt(q *inquiry, sightings []int) finding {
	for _, i := range firedIn(q, sightings) {
		alert := &q.Alerts[i]
		// A later stage tells what became of it: silenced, or sent to somebody else.
		followed := slices.ContainsFunc(sightings, func(j int) bool {
			later := &q.Alerts[j]
			return later.Name == alert.Name && !reached(alert, later.Stage) && later.At >= min(alert.At, q.window.From)
		})
		if !followed && (alert.Receiver == "" || c.sentTo(alert)) {
			q.citeAlert(i)
			return unsure("The alert %s %s, and may still have been on its way. Lengthen the phase, or ask about stage: %s.", say.Quote(alert.Name), arrival(alert), alert.Stage)
		}
	}
	if objection := cmp.Or(c.unreadable(q, q.window), c.unnamed(q, q.window, sightings)); objection.decided() {
		return objection
	}
	if refused := refusal(q.History, q.window); refused != "" {
		return unsure("%s It may have been this alert.", refused)
	}
	delivered := slices.ContainsFunc(q.Alerts, func(alert history.Alert) bool { return alert.Stage == history.Delivered })
	if !delivered && !q.watched("alertmanager", q.window) && !q.watched("prometheus", q.window) {
		return unsure("No alert was delivered in this run and no server answered, so silence proves nothing. " +
			"Give alertmanager or prometheus under the top-level alerts key, or add a phase in which an alert fires.")
	}
	return finding{}
}
