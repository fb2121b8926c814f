package assert

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// AlertFires holds when an alert that was not firing in the baseline reaches its receiver in time.
type AlertFires struct {
	Alerts `yaml:",inline"`
	Within time.Duration `yaml:"within" chaos:"positive" doc:"It must arrive within this time from the start of the phase; by default, within the phase."`
}

func (*AlertFires) name() string { return "alert_fires" }

// alreadyFiring returns a sighting that shows the alert to have been firing in the baseline, or -1. For a check in
// the baseline itself, that is before its phase.
func (q *inquiry) alreadyFiring(sightings []int) int {
	quiet := timeline.Span{From: q.Baseline.From, To: q.span.From}
	if !q.phase.Baseline {
		quiet.To = min(quiet.To, q.FirstDisturbance())
	}
	if early := firingAt(q.History, sightings, quiet.From); len(early) > 0 {
		return early[0]
	}
	for _, i := range sightings {
		alert := &q.Alerts[i]
		// The source's clock may be a little off.
		began := alert.Since != 0 && alert.Since < quiet.To-time.Second && alert.At >= quiet.From && alert.At <= q.span.To
		if (quiet.Has(alert.At) || began) && (alert.State == history.AlertFiring || alert.State == history.AlertSuppressed) {
			return i
		}
	}
	return -1
}

// conditionsBegan is the start of the first phase from which the faults have been as they are now.
func (q *inquiry) conditionsBegan() history.Time {
	first := q.index
	for first > 0 && q.Carries(first-1) {
		first--
	}
	return min(q.Phases[first].Start, q.span.From)
}

func (c *AlertFires) judge(q *inquiry) finding {
	sightings, deadline := c.sightings(q.History), q.deadline(c.Within)
	if i := q.alreadyFiring(sightings); i >= 0 {
		q.citeAlert(i)
		return unsure("%s was already firing in the baseline, so it says nothing about this phase. Let it resolve first, for example with warmup.", c.title())
	}
	counted := c.counted(q.History, sightings)
	firing := func(i int) bool { return q.Alerts[i].State == history.AlertFiring }
	earlier := slices.DeleteFunc(firingAt(q.History, counted, q.window.From), func(i int) bool { return !firing(i) })
	if i := slices.IndexFunc(earlier, func(i int) bool { return q.Alerts[i].At >= q.conditionsBegan() }); i >= 0 {
		return c.fired(q, earlier[i], deadline)
	}
	fresh := slices.IndexFunc(counted, func(i int) bool { return firing(i) && q.Alerts[i].At >= q.window.From })
	switch {
	case fresh >= 0 && q.Alerts[counted[fresh]].At <= deadline:
		return c.fired(q, counted[fresh], deadline)
	case len(earlier) > 0:
		q.citeAlert(earlier[0])
		return unsure("%s was still firing from an earlier phase, so it says nothing about this one. Put a phase between them in which it can resolve.", c.title())
	case fresh >= 0 && q.Alerts[counted[fresh]].At <= max(q.change, deadline+time.Second):
		return c.fired(q, counted[fresh], deadline)
	}
	q.count("sightings", len(sightings))
	watched := timeline.Span{From: q.window.From, To: min(deadline, q.End)}
	if objection := cmp.Or(c.unreadable(q, watched), c.unnamed(q, watched, sightings)); objection.decided() {
		return objection
	}
	goal := "fire"
	if c.Receiver != "" {
		goal = "reach " + say.Quote(c.Receiver)
	}
	return q.missed(deadline, "%s did not %s within %s. %s", c.title(), goal, q.since(deadline), cmp.Or(refusal(q.History, watched), c.instead(q, sightings)))
}

func (c *AlertFires) fired(q *inquiry, i int, deadline history.Time) finding {
	alert := &q.Alerts[i]
	q.citeAlert(i)
	q.measureTime("fired_after", max(0, alert.At-q.span.From))
	switch {
	case alert.At > deadline:
		return q.late(alert.At, deadline, "%s %s after %s, but should have within %s. The intervals of scraping and evaluation, the rule's for and group_wait add up.",
			c.title(), arrival(alert), q.since(alert.At), q.since(deadline))
	case alert.At < q.span.From:
		return pass("%s %s under the same faults, %s before this phase, and was still firing.", c.title(), arrival(alert), say.Time(q.span.From-alert.At))
	}
	return pass("%s %s after %s.", c.title(), arrival(alert), q.since(alert.At))
}

// instead tells what became of the alert, or which others came.
func (c *AlertFires) instead(q *inquiry, sightings []int) string {
	var elsewhere, others []string
	seen := map[history.AlertState]*history.Alert{}
	for _, i := range sightings {
		alert := &q.Alerts[i]
		if alert.At < q.span.From || alert.State == history.AlertResolved {
			continue
		}
		q.citeAlert(i)
		if old := seen[alert.State]; old == nil || !reached(old, alert.Stage) {
			seen[alert.State] = alert
		}
		if alert.State == history.AlertFiring && alert.Receiver != "" && !c.sentTo(alert) {
			elsewhere = append(elsewhere, say.Quote(alert.Receiver))
		}
	}
	switch alert := seen[history.AlertFiring]; {
	case seen[history.AlertSuppressed] != nil:
		return "It was silenced, inhibited or muted in Alertmanager."
	case len(elsewhere) > 0:
		return fmt.Sprintf("It went to %s instead. Check the route.", say.List(slices.Compact(slices.Sorted(slices.Values(elsewhere)))))
	case alert != nil && reached(alert, c.stage(q.History)) && c.sentTo(alert):
		return fmt.Sprintf("It %s only after %s, when the phase was over.", arrival(alert), q.since(alert.At))
	case alert != nil && alert.Stage == history.Routed:
		return fmt.Sprintf("It %s, but nothing was delivered. Check group_wait and that the receiver posts to ${alerts.url}, or ask only for stage: routed.", arrival(alert))
	case alert != nil:
		return "It was firing in Prometheus, but got no further. Check the way from Prometheus to Alertmanager, and from there to ${alerts.url}."
	case seen[history.AlertPending] != nil:
		return "It was only pending: the rule's for had not run out."
	}
	for i := range q.Alerts {
		if alert := &q.Alerts[i]; alert.At >= q.span.From && alert.State == history.AlertFiring {
			q.citeAlert(i)
			if others = append(others, say.Quote(cmp.Or(alert.Name, alert.Text))); c.Name == alert.Name {
				others[len(others)-1] = say.Quote(alert.Name + labelText(alert.Labels))
			}
		}
	}
	if len(others) > 0 {
		return fmt.Sprintf("Only %s fired. Check the name and labels.", say.List(slices.Compact(slices.Sorted(slices.Values(others)))))
	}
	return "No alert came at all. Check the rule, and that alerts are sent to ${alerts.url}."
}
