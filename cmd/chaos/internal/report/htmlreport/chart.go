package htmlreport

import (
	"fmt"
	"math"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/cmd/chaos/internal/report/timeline"
)

const (
	minCells  = 20
	maxCells  = 120
	maxTicks  = 16
	barHeight = 20.0
	laneGap   = 14.0
	// maxRows bounds each kind of lane.
	maxRows = 12
)

// chart stacks lanes on one time axis. Height is where the next lane begins.
type chart struct {
	canvas
	h    *history.History
	grid timeline.Grid

	// Where lanes went, for marking evidence.
	latency   latencyScale
	callsTop  map[string]float64
	alertRows map[string]float64
}

func newChart(h *history.History) *chart {
	// Cells with under two requests each would turn a steady rate into spikes.
	grid := timeline.NewGrid(h, min(max(len(h.Requests)/2+1, minCells), maxCells))
	c := &chart{h: h, grid: grid, callsTop: map[string]float64{}, alertRows: map[string]float64{}}
	c.phaseLane()
	c.faultLanes()
	c.requestLane()
	for _, proxy := range h.Proxies[:min(len(h.Proxies), maxRows)] {
		c.proxyLanes(proxy)
	}
	c.alertLanes()
	c.lossLane()
	c.stallLane()
	c.backdrop()
	return c
}

func (c *chart) x(t history.Time) float64 {
	share := float64(t-c.grid.From) / float64(max(c.h.End-c.grid.From, time.Millisecond))
	return plotLeft + (plotRight-plotLeft)*min(max(share, 0), 1)
}

// edges gives a span's left and right, far enough apart to be seen.
func (c *chart) edges(span history.Span) (left, right float64) {
	left = c.x(span.Start)
	return left, max(c.x(timeline.EndOf(c.h, span.End)), left+2)
}

func (c *chart) clock(t history.Time) string { return clock(t - c.grid.From) }

func inSeconds(d time.Duration) string { return fmt.Sprintf("%gs", display.Millis(d)/1000) }

func (c *chart) during(span history.Span) string {
	return c.clock(span.Start) + " to " + c.clock(timeline.EndOf(c.h, span.End))
}

// lane makes room for a lane, names it, and returns its top.
func (c *chart) lane(class, name string, height, gap float64) float64 {
	top := c.Height + gap
	c.Height = top + height
	width := plotLeft - 8
	if height > barHeight+4 {
		width -= 44 // for the scale
	}
	c.label(class, name, 0, top+min(height, barHeight)/2, width)
	return top
}

// bar draws a span with its text inside.
func (c *chart) bar(class, text string, span history.Span, top float64) {
	left, right := c.edges(span)
	c.shape(class, box(left, top, right, top+barHeight), text+"\n"+c.during(span))
	c.label("on-bar", text, left+6, top+barHeight/2, right-left-8)
}

// backdrop puts the phases' shading and the time axis behind everything else.
func (c *chart) backdrop() {
	lanes, bottom := c.Shapes, c.Height+8
	c.Shapes = nil
	for _, phase := range c.h.Phases {
		left, right := c.edges(phase.Span)
		if len(timeline.Injected(c.h, phase.Name)) > 0 {
			c.shape("under-fault", box(left, 0, right, bottom), "")
		}
		c.shape("boundary", line(left, 0, left, bottom)+line(right, 0, right, bottom), "")
	}
	c.shape("axis", line(plotLeft, bottom, plotRight, bottom), "")
	ticks := timeline.NewGrid(c.h, maxTicks)
	for i := range ticks.Cells {
		x := c.x(ticks.At(i))
		c.shape("axis", line(x, bottom, x, bottom+4), "")
		c.label("tick middle", inSeconds(ticks.At(i)-ticks.From), x, bottom+14, 100)
	}
	c.Shapes = append(c.Shapes, lanes...)
	c.Height = bottom + 24
}

// marks draws a check's evidence, to lie over the chart. It is nil if the check points at nothing.
func (c *chart) marks(check assert.Result) *canvas {
	over := &canvas{Height: c.Height}
	evidence := check.Evidence
	if span := spanOf(c.h, check); span != (history.Span{}) {
		left, right := c.edges(span)
		over.shape("window", box(left, c.latency.top-10, right, c.Height-24), "")
	}
	var lastX, lastY float64
	mark := func(class, path string, x, y float64) {
		// Neighbours would merge into a blot that hides what they mark.
		if math.Hypot(x-lastX, y-lastY) > 14 {
			over.shape(class, stamp(path, x, y), "")
			lastX, lastY = x, y
		}
	}
	for _, r := range pick(c.h.Requests, evidence.Requests, maxMarks) {
		mark("ring", ringMark, c.x(r.Due), c.latency.y(timeline.Latency(c.h, r)))
	}
	for _, call := range pick(c.h.Calls, evidence.Calls, maxMarks) {
		if top, drawn := c.callsTop[call.Proxy]; drawn {
			mark("pointer", pointerMark, c.x(call.Start), top)
		}
	}
	for _, alert := range pick(c.h.Alerts, evidence.Alerts, maxMarks) {
		if y, drawn := c.alertRows[alertRow(alert)]; drawn {
			mark("ring", ringMark, c.x(alert.At), y)
		}
	}
	if len(over.Shapes) == 0 {
		return nil
	}
	return over
}

// spanOf is the time that a check's evidence covers, or else its phase.
func spanOf(h *history.History, check assert.Result) history.Span {
	if check.Evidence.Span == (history.Span{}) {
		for _, phase := range h.Phases {
			if phase.Name == check.Phase {
				return phase.Span
			}
		}
	}
	return check.Evidence.Span
}
