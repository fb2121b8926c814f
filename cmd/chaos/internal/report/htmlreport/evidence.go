package htmlreport

import (
	"encoding/base64"
	"fmt"
	"html/template"
	"slices"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/trace"
	"github.com/chaos/chaos/cmd/chaos/internal/report/timeline"
)

const (
	maxSamples = 5
	// screenshotLimit is the room for one run's screenshots, before they are encoded.
	screenshotLimit = 1200 << 10
)

// evidence is the records behind a check or a finding.
type evidence struct {
	// Proof is the request that shows a problem, and then a healthy one if there is any.
	Proof                   []*waterfall
	Requests, Calls, Alerts []recordRow
	Picture                 *picture
	// Marks is drawn over the timeline.
	Marks *marks
}

type recordRow struct {
	At, What, Outcome string
	// Opens is the ID of its popup, if it has one.
	Opens string
}

// picture is a page as the browser showed it. Image is empty if it was withheld.
type picture struct {
	Request int
	Image   template.URL
}

// popup is a waterfall that a mark or a row opens.
type popup struct {
	ID string
	*waterfall
}

// timelineView is the chart, and all that lies over it.
type timelineView struct {
	*chart
	// Layers mark the evidence of each check or finding.
	Layers []layer
	Tiles  []button
	Popups []popup
}

type layer struct {
	// ID and Label are those of the check or finding.
	ID, Label string
	// Shown marks the layer that is shown until the reader picks another.
	Shown bool
	*marks
}

// collector gathers the evidence of one run, and the popups that it refers to.
type collector struct {
	*records
	chart    *chart
	timeline *timelineView
	// prefix makes the IDs of the popups unique on the page.
	prefix string
	// screenshotRoom is what is left of screenshotLimit.
	screenshotRoom int
}

func newCollector(h *history.History, prefix string) *collector {
	records := newRecords(h)
	chart := newChart(records)
	return &collector{records: records, chart: chart, timeline: &timelineView{chart: chart}, prefix: prefix, screenshotRoom: screenshotLimit}
}

// addLayer lays evidence over the timeline, if there is any to mark.
func (c *collector) addLayer(l layer) {
	if l.marks != nil {
		c.timeline.Layers = append(c.timeline.Layers, l)
	}
}

// collect words what a check or a finding cites. A problem gets its proof.
func (c *collector) collect(cited assert.Evidence, problem bool) evidence {
	e := evidence{Marks: c.chart.newMarks(cited.Span)}
	var traces []trace.Trace
	for _, index := range samples(cited.Requests) {
		request, t := c.requests.At(index), c.traces.Request(index)
		row := recordRow{clock(request.Due - c.origin), fmt.Sprintf("Request %d, %s", request.ID, c.asked(request)), c.requestOutcome(request), c.open(t, cited.Calls, inFull)}
		e.Requests, traces = append(e.Requests, row), append(traces, t)
		e.Marks.ring(c.chart.x(request.Due), c.chart.latency.y(timeline.Latency(c.h, request)), row)
	}
	for _, index := range samples(cited.Calls) {
		call, t := c.calls.At(index), c.traces.Call(index)
		row := recordRow{clock(call.Start - c.origin), oneLine(call.Proxy + " " + call.Replica + " " + askedOf(call)), c.callOutcome(call), c.open(t, cited.Calls, inFull)}
		e.Calls, traces = append(e.Calls, row), append(traces, t)
		if top, drawn := c.chart.callsTop[call.Proxy]; drawn {
			e.Marks.pointer(c.chart.x(call.Start), top, row)
		}
	}
	for _, index := range samples(cited.Alerts) {
		alert := &c.h.Alerts[index]
		row := recordRow{At: clock(alert.At - c.origin), What: oneLine(alertTitle(alert, nil)), Outcome: oneLine(string(alert.State))}
		e.Alerts = append(e.Alerts, row)
		if y, drawn := c.chart.alertY[index]; drawn {
			e.Marks.ring(c.chart.x(alert.At), y, row)
		}
	}
	if problem && len(traces) > 0 {
		e.Proof = c.proof(traces[0], cited.Calls)
	}
	e.Picture = c.picture(cited)
	if len(e.Marks.Shapes) == 0 {
		e.Marks = nil
	}
	return e
}

func samples(indexes []int) []int { return indexes[:min(len(indexes), maxSamples)] }

// proof sets a trace beside a healthy one, on one scale.
func (c *collector) proof(t trace.Trace, cited []int) []*waterfall {
	shown := c.waterfall(t, cited, inFull)
	if t.Request < 0 {
		return []*waterfall{shown}
	}
	index, found := c.traces.Healthy(t.Request)
	if !found {
		return []*waterfall{shown}
	}
	healthy := c.waterfall(c.traces.Request(index), nil, inFull)
	shown.Role, healthy.Role = "What went wrong", "A healthy one"
	length := max(shown.length, healthy.length)
	shown.scaleTo(length)
	healthy.scaleTo(length)
	return []*waterfall{shown, healthy}
}

// open returns the ID of a trace's popup, which it makes if there is none yet.
func (c *collector) open(t trace.Trace, cited []int, limit detail) string {
	id := fmt.Sprint(c.prefix, "-request", t.Request+1)
	if t.Request < 0 {
		id = fmt.Sprint(c.prefix, "-call", t.Calls[0].Index+1)
	}
	if !slices.ContainsFunc(c.timeline.Popups, func(p popup) bool { return p.ID == id }) {
		c.timeline.Popups = append(c.timeline.Popups, popup{id, c.waterfall(t, cited, limit)})
	}
	return id
}

// openTiles makes every mark of a request open a waterfall.
func (c *collector) openTiles() {
	// In this order, neighbours share one reading of a long history.
	for _, tile := range slices.SortedFunc(slices.Values(c.chart.tiles), func(a, b tile) int { return a.request - b.request }) {
		request := c.requests.At(tile.request)
		opens := c.open(c.traces.Request(tile.request), nil, inBrief)
		label := fmt.Sprintf("Request %d, %s", request.ID, c.requestOutcome(request))
		c.timeline.Tiles = append(c.timeline.Tiles, c.chart.button(tile.x, tile.y, label, opens))
	}
}

// picture finds the screenshot of a cited request. Since only the first of like pages has one, an earlier request of the
// same traffic and class may stand in.
func (c *collector) picture(cited assert.Evidence) *picture {
	if len(cited.Requests) == 0 {
		return nil
	}
	for _, index := range cited.Requests {
		if request := c.requests.At(index); pictured(request) {
			return c.pictureOf(request)
		}
	}
	first := c.requests.At(cited.Requests[0])
	kind := pageKind{first.Traffic, c.classOf(first)}
	for _, index := range slices.Backward(c.chart.pictures[kind]) {
		if index < cited.Requests[0] {
			return c.pictureOf(c.requests.At(index))
		}
	}
	return nil
}

// pageKind is equal for requests whose pages may look alike.
type pageKind struct {
	traffic string
	class   timeline.Class
}

func pictured(request *history.Request) bool {
	return request.Response != nil && (len(request.Response.Screenshot) > 0 || request.Response.ScreenshotWithheld)
}

func (c *collector) pictureOf(request *history.Request) *picture {
	shot := request.Response.Screenshot
	switch {
	case len(shot) == 0:
		return &picture{Request: request.ID}
	case len(shot) > c.screenshotRoom:
		return nil
	}
	c.screenshotRoom -= len(shot)
	return &picture{request.ID, template.URL("data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(shot))}
}
