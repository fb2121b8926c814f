package assert

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// AlertResolves holds when an alert fired and then resolved.
type AlertResolves struct {
	Alerts `yaml:",inline"`
	Within time.Duration `yaml:"within" chaos:"positive" doc:"It must resolve within this time from the start of the phase; by default, within the phase."`
}

func (*AlertResolves) name() string { return "alert_resolves" }

// judge takes the best of what the sources say, since some, such as Slack by default, never hear of a recovery.
func (c *AlertResolves) judge(q *inquiry) finding {
	deadline := q.deadline(c.Within)
	sightings := slices.DeleteFunc(c.counted(q.History, c.sightings(q.History)), func(i int) bool { return q.Alerts[i].At > max(q.change, deadline) })
	fired, resolved := -1, -1
	for _, source := range sourcesOf(q.History, sightings) {
		own := slices.DeleteFunc(slices.Clone(sightings), func(i int) bool { return q.Alerts[i].Source != source })
		first, last := resolution(q.History, own)
		if fired = max(fired, first); last >= 0 && (resolved < 0 || q.Alerts[last].At < q.Alerts[resolved].At) {
			resolved = last
		}
	}
	if resolved >= 0 {
		return c.resolved(q, resolved, deadline)
	}
	if objection := c.unreadable(q, timeline.Span{From: q.window.From, To: min(deadline, q.End)}); objection.decided() {
		return objection
	}
	if fired < 0 {
		return q.missed(deadline, "%s never fired, so it could not resolve. Check with alert_fires, in the phase of the fault, that it does.", c.title())
	}
	q.citeAlert(fired)
	return q.missed(deadline, "%s was still firing after %s. Check that the rule stops matching, and the route's group_interval and send_resolved.",
		c.title(), q.since(max(deadline, q.span.To)))
}

func sourcesOf(h *history.History, sightings []int) (sources []string) {
	for _, i := range sightings {
		if !slices.Contains(sources, h.Alerts[i].Source) {
			sources = append(sources, h.Alerts[i].Source)
		}
	}
	return sources
}

// resolution returns the first sighting of one source that fired, and the one since which none fires; or -1.
func resolution(h *history.History, sightings []int) (fired, resolved int) {
	fired, resolved = -1, -1
	firing := map[string]bool{}
	for _, i := range sightings {
		alert := &h.Alerts[i]
		switch key := alertKey(alert); {
		case alert.State == history.AlertFiring:
			firing[key], resolved = true, -1
			if fired < 0 {
				fired = i
			}
		case alert.State != history.AlertSuppressed && firing[key]:
			if delete(firing, key); len(firing) == 0 {
				resolved = i
			}
		}
	}
	return fired, resolved
}

func (c *AlertResolves) resolved(q *inquiry, i int, deadline history.Time) finding {
	at := q.Alerts[i].At
	q.citeAlert(i)
	if at < q.conditionsBegan() {
		return unsure("%s had resolved %s before this phase, under other faults, so it says nothing about this one.", c.title(), say.Time(q.span.From-at))
	}
	q.measureTime("resolved_after", max(0, at-q.span.From))
	if at > deadline {
		return q.late(at, deadline, "%s resolved after %s, but should have within %s. The rule's range and the route's group_interval add up.", c.title(), q.since(at), q.since(deadline))
	}
	return pass("%s fired, and had resolved after %s.", c.title(), q.since(max(at, q.span.From)))
}
