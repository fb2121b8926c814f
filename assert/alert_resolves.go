package assert

import (
	"cmp"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// AlertResolves holds when an alert fired and then resolved.
type AlertResolves struct {
	Alerts `yaml:",inline"`
	Within time.Duration `yaml:"within" chaos:"positive" doc:"It must resolve within this time from the start of the phase; by default, within the phase."`
}

func (*AlertResolves) name() string { return "alert_resolves" }

func (*AlertResolves) traits() traits { return traits{longRun: onOutline} }

func (c *AlertResolves) judge(ev *evaluation) finding {
	deadline := ev.deadline(c.Within)
	sightings := slices.DeleteFunc(c.counted(ev.History, c.sightings(ev.History)), func(i int) bool { return ev.Alerts[i].At > max(ev.conditionsEnd, deadline) })
	episodes := episodesOf(ev.History, sightings)
	open, last := -1, -1
	for _, e := range episodes {
		switch end := e.resolution(ev.History, episodes); {
		case end < 0:
			open = e.fired
		case last < 0 || ev.Alerts[end].At > ev.Alerts[last].At:
			last = end
		}
	}
	if open < 0 && last >= 0 {
		return cmp.Or(c.leftOut(ev, last), c.resolved(ev, last, deadline))
	}
	watched := facts.Span{From: ev.window.From, To: min(deadline, ev.End)}
	if objection := c.unreadable(ev, watched); objection.decided() {
		return objection
	}
	if open < 0 {
		return cmp.Or(c.unnamed(ev, facts.Span{To: watched.To}, sightings),
			ev.missed(deadline, "%s never fired, so it could not resolve. Check with alert_fires, in the phase of the fault, that it does.", c.title()))
	}
	ev.citeAlert(open)
	if objection := mayHaveResolved(ev, open); objection.decided() {
		return objection
	}
	hint := cmp.Or(refusal(ev.History, watched), "Check that the rule stops matching, and the route's group_interval and send_resolved.")
	if last >= 0 {
		hint = "Some resolved, but not " + describeAlert(&ev.Alerts[open]) + ". " + hint
	}
	return ev.missed(deadline, "%s was still firing after %s. %s", c.title(), ev.since(max(deadline, ev.span.To)), hint)
}

// An episode is what one source told one receiver about one alert: the last sighting that fired, and the one that
// then resolved it, or -1.
type episode struct{ fired, resolved int }

func episodesOf(h *history.History, sightings []int) []*episode {
	var episodes []*episode
	threads, byThread := alertThreads(h), map[int]*episode{}
	for _, i := range sightings {
		switch e, state := byThread[threads[i]], h.Alerts[i].State; {
		case state == history.AlertFiring && e == nil:
			byThread[threads[i]] = &episode{i, -1}
			episodes = append(episodes, byThread[threads[i]])
		case state == history.AlertFiring:
			*e = episode{i, -1}
		case state != history.AlertSuppressed && e != nil && e.resolved < 0:
			e.resolved = i
		}
	}
	return episodes
}

// resolution is the first word that the alert resolved, or -1. That may come by another way, since some receivers,
// such as Slack by default, never hear of a recovery.
func (e *episode) resolution(h *history.History, all []*episode) int {
	first, own := e.resolved, &h.Alerts[e.fired]
	for _, other := range all {
		theirs := &h.Alerts[other.fired]
		sooner := other.resolved >= 0 && (first < 0 || h.Alerts[other.resolved].At < h.Alerts[first].At)
		if sooner && !sameChannel(own, theirs) && sameAlert(own, theirs) {
			first = other.resolved
		}
	}
	return first
}

// leftOut objects if the delivery that resolved the last known alert left out others that may still fire.
func (c *AlertResolves) leftOut(ev *evaluation, last int) finding {
	for _, i := range slices.Backward(inTimeOrder(ev.History)) {
		alert := &ev.Alerts[i]
		if !sameChannel(alert, &ev.Alerts[last]) || !c.is(alert) || alert.At > ev.conditionsEnd {
			continue
		}
		if c.mayBeOmitted(alert) {
			return c.omitted(ev, i)
		}
		break
	}
	return finding{}
}

// mayHaveResolved objects if a later delivery, which does not say clearly what it is about, may have resolved the alert.
func mayHaveResolved(ev *evaluation, open int) finding {
	fired := &ev.Alerts[open]
	for i := range ev.Alerts {
		alert := &ev.Alerts[i]
		if !sameChannel(alert, fired) || alert.At < fired.At || alert.At > ev.conditionsEnd || alert.State != history.AlertResolved {
			continue
		}
		switch {
		case alert.Omitted != nil && includes(fired.Labels, alert.Omitted.Labels):
			ev.citeAlert(i)
			return inconclusive("No delivery resolved %s, but one left out %s. Raise max_alerts in the webhook's settings.", describeAlert(fired), format.Count(alert.Omitted.Count, "alert"))
		case onlyText(fired) && onlyText(alert) && mayBeOneGroup(fired, alert):
			ev.citeAlert(i)
			return inconclusive("The message %s came, but its text does not tell whether it also resolves %s. Send the alerts to a webhook too, which has their labels.",
				describeAlert(alert), describeAlert(fired))
		}
	}
	return finding{}
}

func (c *AlertResolves) resolved(ev *evaluation, i int, deadline history.Time) finding {
	at := ev.Alerts[i].At
	ev.citeAlert(i)
	if at < ev.conditionsBegan() {
		return inconclusive("%s had resolved %s before this phase, under other faults, so it says nothing about this one.", c.title(), format.Duration(ev.span.From-at))
	}
	ev.measureTime("resolved_after", max(0, at-ev.span.From))
	if at > deadline {
		return ev.late(at, deadline, "%s resolved after %s, but should have within %s. The rule's range and the route's group_interval add up.", c.title(), ev.since(at), ev.since(deadline))
	}
	return pass("%s fired, and had resolved after %s.", c.title(), ev.since(max(at, ev.span.From)))
}
