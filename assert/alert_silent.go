package assert

import (
	"cmp"
	"slices"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/format"
)

// AlertSilent holds when no matching alert fired.
type AlertSilent struct {
	Alerts `yaml:",inline"`
}

func (*AlertSilent) name() string { return "alert_silent" }

func (*AlertSilent) traits() traits { return traits{looksAhead: true, longRun: onOutline} }

func (c *AlertSilent) judge(ev *evaluation) finding {
	sightings := c.sightings(ev.History)
	counted := c.counted(ev.History, sightings)
	loud := firedIn(ev, counted)
	ev.count("fired", len(loud))
	if len(loud) == 0 {
		return ev.provisional(cmp.Or(c.doubt(ev, sightings), pass("No matching alert fired in %s.", format.Duration(ev.window.Length()))))
	}
	alert := &ev.Alerts[loud[0]]
	name := format.Quote(cmp.Or(alert.Name, alert.Text))
	ev.citeAlert(loud[0])
	threads := alertThreads(ev.History)
	same := slices.DeleteFunc(counted, func(i int) bool { return threads[i] != threads[loud[0]] })
	switch {
	case !ev.phase.Baseline && ev.alreadyFiring(same) >= 0:
		return inconclusive("The alert %s was already firing in the baseline, so it says nothing about this phase. Let it resolve first, or narrow the check with name or labels.", name)
	case alert.At < ev.conditionsBegan() && !ev.phase.Baseline:
		return inconclusive("The alert %s was still firing from an earlier phase. Put a phase between them in which it can resolve, or use after.", name)
	}
	return fail("The alert %s %s after %s, but should have stayed silent.", name, arrival(alert), ev.since(max(alert.At, ev.span.From)))
}

// firedIn returns the sightings of alerts that fired in the window, also if word of it came later, and then of
// those that were firing as it began.
func firedIn(ev *evaluation, sightings []int) []int {
	var fired []int
	for _, i := range sightings {
		alert := &ev.Alerts[i]
		if ev.window.Has(alert.At) || alert.At >= ev.window.To && alert.Since != 0 && ev.window.Has(alert.Since) {
			fired = append(fired, i)
		}
	}
	fired = append(fired, firingAt(ev.History, sightings, ev.window.From)...)
	return slices.DeleteFunc(fired, func(i int) bool { return ev.Alerts[i].State != history.AlertFiring })
}

// doubt objects where silence proves nothing.
func (c *AlertSilent) doubt(ev *evaluation, sightings []int) finding {
	for _, i := range firedIn(ev, sightings) {
		alert := &ev.Alerts[i]
		// A later stage tells what became of it: silenced, or sent to somebody else.
		followed := slices.ContainsFunc(sightings, func(j int) bool {
			later := &ev.Alerts[j]
			return later.Name == alert.Name && !reached(alert, later.Stage) && later.At >= min(alert.At, ev.window.From)
		})
		if !followed && (alert.Receiver == "" || c.sentTo(alert)) {
			ev.citeAlert(i)
			return inconclusive("The alert %s %s, and may still have been on its way. Lengthen the phase, or ask about stage: %s.", format.Quote(alert.Name), arrival(alert), alert.Stage)
		}
	}
	if objection := cmp.Or(c.unreadable(ev, ev.window), c.unnamed(ev, ev.window, sightings)); objection.decided() {
		return objection
	}
	if refused := refusal(ev.History, ev.window); refused != "" {
		return inconclusive("%s It may have been this alert.", refused)
	}
	delivered := slices.ContainsFunc(ev.Alerts, func(alert history.Alert) bool { return alert.Stage == history.Delivered })
	if !delivered && !ev.watched("alertmanager", ev.window) && !ev.watched("prometheus", ev.window) {
		return inconclusive("No alert was delivered in this run and no server answered, so silence proves nothing. " +
			"Give alertmanager or prometheus under the top-level alerts key, or add a phase in which an alert fires.")
	}
	return finding{}
}
