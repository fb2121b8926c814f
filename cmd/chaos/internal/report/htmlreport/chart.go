package htmlreport

import (
	"fmt"
	"time"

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
	*records
	grid timeline.Grid
	// HasCalls and HalfOpen ask for keys. The bars of a half-open breaker are mostly too narrow for their label.
	HasCalls, HalfOpen bool

	// Where things went, for marking evidence. alertY is by the index of a sighting.
	latency  latencyScale
	tiles    []tile
	callsTop map[string]float64
	alertY   map[int]float64
	// pictures are the indexes of the requests that have a screenshot.
	pictures map[pageKind][]int
}

func newChart(r *records) *chart {
	// Cells with under two requests each would turn a steady rate into spikes.
	grid := timeline.NewGrid(r.h, min(max(r.requests.Len()/2+1, minCells), maxCells))
	c := &chart{records: r, grid: grid, callsTop: map[string]float64{}, alertY: map[int]float64{}, pictures: map[pageKind][]int{}}
	c.phaseLane()
	c.faultLanes()
	c.requestLane()
	c.allProxyLanes()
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

// lane makes room for a lane, names it, and returns its top. A name too long for the margin goes above the lane.
func (c *chart) lane(class, name string, height, gap float64) float64 {
	c.Height += gap
	width := plotLeft - 8
	if height > barHeight+4 {
		width -= 44 // for the scale
	}
	name = display.Line(name)
	if _, rest := cutAt(name, width/boldSize); class == "lane" && rest != "" {
		for name != "" {
			line, rest := cutAt(name, plotRight/boldSize)
			c.label(class, line, 0, c.Height+4, plotRight)
			name, c.Height = rest, c.Height+18
		}
	}
	top := c.Height
	c.Height += height
	c.label(class, name, 0, top+min(height, barHeight)/2, width)
	return top
}

// noteRow adds a line of text between the lanes.
func (c *chart) noteRow(text string) {
	c.label("note", text, plotLeft, c.lane("lane", "", barHeight, 4)+barHeight/2, plotRight-plotLeft)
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
