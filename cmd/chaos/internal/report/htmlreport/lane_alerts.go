package htmlreport

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
)

// alertTitle names an alert, by those of its labels that are not common, and tells how far it has come.
func alertTitle(a *history.Alert, common map[string]string) string {
	title := cmp.Or(a.Name, a.Title, display.Shorten(a.Text, 60), "alert")
	var labels []string
	for _, name := range slices.Sorted(maps.Keys(a.Labels)) {
		if _, shared := common[name]; !shared && name != "alertname" {
			labels = append(labels, name+"="+a.Labels[name])
		}
	}
	if len(labels) > 0 {
		title += " (" + strings.Join(labels, ", ") + ")"
	}
	if a.Receiver == "" {
		return fmt.Sprintf("%s in %s", title, a.Source)
	}
	return fmt.Sprintf("%s %s to %s", title, a.Stage, a.Receiver)
}

// commonLabels are those that do not tell an alert from the others of its name and source.
func commonLabels(alert *history.Alert, all []history.Alert) map[string]string {
	common := maps.Clone(alert.Labels)
	for _, other := range all {
		if other.Name == alert.Name && other.Source == alert.Source {
			maps.DeleteFunc(common, func(name, value string) bool { return other.Labels[name] != value })
		}
	}
	return common
}

// alertLanes gives a row to each instance of an alert, at each stage.
func (c *chart) alertLanes() {
	sightings := map[int][]int{}
	for index, thread := range assert.AlertThreads(c.h) {
		sightings[thread] = append(sightings[thread], index)
	}
	threads := slices.Sorted(maps.Keys(sightings))
	name, gap := "Alerts", laneGap
	for _, thread := range threads[:min(len(threads), maxRows)] {
		y := c.lane("lane", name, barHeight, gap) + barHeight/2
		name, gap = "", 8
		var alerts []*history.Alert
		for _, index := range sightings[thread] {
			c.alertY[index], alerts = y, append(alerts, &c.h.Alerts[index])
		}
		slices.SortStableFunc(alerts, func(a, b *history.Alert) int { return cmp.Compare(a.At, b.At) })
		c.alertMarks(alertTitle(alerts[0], commonLabels(alerts[0], c.h.Alerts)), alerts, y)
	}
	if hidden := len(threads) - maxRows; hidden > 0 {
		c.noteRow(fmt.Sprintf("and %d more", hidden))
	}
}

// alertMarks draws a line from each sighting to the next, until the alert resolves, and a mark at each change.
func (c *chart) alertMarks(row string, sightings []*history.Alert, y float64) {
	changes := slices.CompactFunc(sightings, func(a, b *history.Alert) bool { return a.State == b.State })
	changes = changes[:min(len(changes), maxEvents)]
	for i, alert := range changes {
		until := c.h.End
		if i+1 < len(changes) {
			until = changes[i+1].At
		}
		x, tip := c.x(alert.At), fmt.Sprintf("%s\n%s at %s", row, alert.State, c.clock(alert.At))
		if alert.State != history.AlertResolved {
			c.shape("alert-line "+string(alert.State), line(x, y, c.x(until), y), tip)
		}
		c.shape("alert "+string(alert.State), stamp(diamondMark, x, y), tip)
	}
	first := c.x(changes[0].At)
	room := first - plotLeft - 12
	if _, rest := cutAt(row, room/fontSize); rest == "" || room > plotRight-first {
		c.label("note end", row, first-10, y, room)
	} else {
		c.label("note", row, first+10, y-10, plotRight-first-12)
	}
}
