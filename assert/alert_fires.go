package assert

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// AlertFires holds when an alert that was not firing in the baseline reaches its receiver in time.
type AlertFires struct {
	Alerts `yaml:",inline"`
	Within time.Duration `yaml:"within" chaos:"positive" doc:"It must arrive within this time from the start of the phase; by default, within the phase."`
}

func (*AlertFires) name() string { return "alert_fires" }

func (*AlertFires) traits() traits { return traits{longRun: onOutline} }

// alreadyFiring returns a sighting that shows the alert to have been firing in the baseline, or -1. For a check in
// the baseline itself, that is before its phase.
func (ev *evaluation) alreadyFiring(sightings []int) int {
	quiet := facts.Span{From: ev.Baseline.From, To: ev.span.From}
	if !ev.phase.Baseline {
		quiet.To = min(quiet.To, ev.FirstDisturbance())
	}
	if early := firingAt(ev.History, sightings, quiet.From); len(early) > 0 {
		return early[0]
	}
	for _, i := range sightings {
		alert := &ev.Alerts[i]
		// The source's clock may be a little off.
		began := alert.Since != 0 && alert.Since < quiet.To-time.Second && alert.At >= quiet.From && alert.At <= ev.span.To
		if (quiet.Has(alert.At) || began) && (alert.State == history.AlertFiring || alert.State == history.AlertSuppressed) {
			return i
		}
	}
	return -1
}

// conditionsBegan is the start of the first phase from which the faults have been as they are now.
func (ev *evaluation) conditionsBegan() history.Time {
	first := ev.index
	for first > 0 && ev.ConditionsContinue(first-1) {
		first--
	}
	return min(ev.Phases[first].Start, ev.span.From)
}

func (c *AlertFires) judge(ev *evaluation) finding {
	sightings, deadline := c.sightings(ev.History), ev.deadline(c.Within)
	if i := ev.alreadyFiring(sightings); i >= 0 {
		ev.citeAlert(i)
		return inconclusive("%s was already firing in the baseline, so it says nothing about this phase. Let it resolve first, for example with warmup.", c.title())
	}
	counted := c.counted(ev.History, sightings)
	firing := func(i int) bool { return ev.Alerts[i].State == history.AlertFiring }
	earlier := slices.DeleteFunc(firingAt(ev.History, counted, ev.window.From), func(i int) bool { return !firing(i) })
	if i := slices.IndexFunc(earlier, func(i int) bool { return ev.Alerts[i].At >= ev.conditionsBegan() }); i >= 0 {
		return c.fired(ev, earlier[i], deadline)
	}
	fresh := slices.IndexFunc(counted, func(i int) bool { return firing(i) && ev.Alerts[i].At >= ev.window.From })
	switch {
	case fresh >= 0 && ev.Alerts[counted[fresh]].At <= deadline:
		return c.fired(ev, counted[fresh], deadline)
	case len(earlier) > 0:
		ev.citeAlert(earlier[0])
		return inconclusive("%s was still firing from an earlier phase, so it says nothing about this one. Put a phase between them in which it can resolve.", c.title())
	case fresh >= 0 && ev.Alerts[counted[fresh]].At <= max(ev.conditionsEnd, deadline+time.Second):
		return c.fired(ev, counted[fresh], deadline)
	}
	ev.count("sightings", len(sightings))
	watched := facts.Span{From: ev.window.From, To: min(deadline, ev.End)}
	if objection := cmp.Or(c.unreadable(ev, watched), c.unnamed(ev, watched, sightings)); objection.decided() {
		return objection
	}
	goal := "fire"
	if c.Receiver != "" {
		goal = "reach " + format.Quote(c.Receiver)
	}
	return ev.missed(deadline, "%s did not %s within %s. %s", c.title(), goal, ev.since(deadline), cmp.Or(refusal(ev.History, watched), c.instead(ev, sightings)))
}

func (c *AlertFires) fired(ev *evaluation, i int, deadline history.Time) finding {
	alert := &ev.Alerts[i]
	ev.citeAlert(i)
	ev.measureTime("fired_after", max(0, alert.At-ev.span.From))
	switch {
	case alert.At > deadline:
		return ev.late(alert.At, deadline, "%s %s after %s, but should have within %s. The intervals of scraping and evaluation, the rule's for and group_wait add up.",
			c.title(), arrival(alert), ev.since(alert.At), ev.since(deadline))
	case alert.At < ev.span.From:
		return pass("%s %s under the same faults, %s before this phase, and was still firing.", c.title(), arrival(alert), format.Duration(ev.span.From-alert.At))
	}
	return pass("%s %s after %s.", c.title(), arrival(alert), ev.since(alert.At))
}

// instead tells what became of the alert, or which others came.
func (c *AlertFires) instead(ev *evaluation, sightings []int) string {
	var elsewhere, others []string
	seen := map[history.AlertState]*history.Alert{}
	for _, i := range sightings {
		alert := &ev.Alerts[i]
		if alert.At < ev.span.From || alert.State == history.AlertResolved {
			continue
		}
		ev.citeAlert(i)
		if old := seen[alert.State]; old == nil || !reached(old, alert.Stage) {
			seen[alert.State] = alert
		}
		if alert.State == history.AlertFiring && alert.Receiver != "" && !c.sentTo(alert) {
			elsewhere = append(elsewhere, format.Quote(alert.Receiver))
		}
	}
	switch alert := seen[history.AlertFiring]; {
	case seen[history.AlertSuppressed] != nil:
		return "It was silenced, inhibited or muted in Alertmanager."
	case len(elsewhere) > 0:
		return fmt.Sprintf("It went to %s instead. Check the route.", format.List(slices.Compact(slices.Sorted(slices.Values(elsewhere)))))
	case alert != nil && reached(alert, c.stage(ev.History)) && c.sentTo(alert):
		return fmt.Sprintf("It %s only after %s, when the phase was over.", arrival(alert), ev.since(alert.At))
	case alert != nil && alert.Stage == history.Routed:
		return fmt.Sprintf("It %s, but nothing was delivered. Check group_wait and that the receiver posts to ${alerts.url}, or ask only for stage: routed.", arrival(alert))
	case alert != nil:
		return "It was firing in Prometheus, but got no further. Check the way from Prometheus to Alertmanager, and from there to ${alerts.url}."
	case seen[history.AlertPending] != nil:
		return "It was only pending: the rule's for had not run out."
	}
	for i := range ev.Alerts {
		if alert := &ev.Alerts[i]; alert.At >= ev.span.From && alert.State == history.AlertFiring {
			ev.citeAlert(i)
			name := cmp.Or(alert.Name, alert.Text)
			if c.Name == alert.Name {
				name = alert.Name + labelText(alert.Labels)
			}
			others = append(others, format.Quote(name))
		}
	}
	if len(others) > 0 {
		return fmt.Sprintf("Only %s fired. Check the name and labels.", format.List(slices.Compact(slices.Sorted(slices.Values(others)))))
	}
	return "No alert came at all. Check the rule, and that alerts are sent to ${alerts.url}."
}
