package htmlreport

import (
	"fmt"
	"math"

	"github.com/chaos/chaos/assert/history"
)

// marks points at evidence. It lies over the chart.
type marks struct {
	canvas
	Buttons []button
	// Spot is what a link to these marks brings into view, where the chart is larger than the screen.
	Spot position

	drawn [][2]float64
}

// position is a point of a canvas, in percent of its size.
type position struct{ Left, Top string }

// button lies over a mark, and opens a popup.
type button struct {
	position
	Label, Opens string
}

func (c *canvas) position(x, y float64) position {
	return position{fmt.Sprintf("%.2f", 100*x/canvasWidth), fmt.Sprintf("%.2f", 100*y/c.Height)}
}

func (c *canvas) button(x, y float64, label, opens string) button {
	return button{c.position(x, y), label, opens}
}

// newMarks frames the time that evidence covers, unless that is zero.
func (c *chart) newMarks(span history.Span) *marks {
	m := &marks{canvas: canvas{Height: c.Height}}
	if span != (history.Span{}) {
		left, right := c.edges(span)
		m.shape("window", box(left, c.latency.top-10, right, c.Height-24), "")
		m.Spot = m.position(left, c.latency.top)
	}
	return m
}

func (m *marks) ring(x, y float64, row recordRow)    { m.add("ring", ringMark, x, y, row) }
func (m *marks) pointer(x, y float64, row recordRow) { m.add("pointer", pointerMark, x, y, row) }

func (m *marks) add(class, mark string, x, y float64, row recordRow) {
	for _, other := range m.drawn {
		// Neighbours would merge into a blot that hides what they mark, and cover each other's buttons.
		if math.Hypot(x-other[0], y-other[1]) < tileSize {
			return
		}
	}
	if len(m.drawn) == 0 {
		m.Spot = m.position(x, y)
	}
	m.drawn = append(m.drawn, [2]float64{x, y})
	m.shape(class, stamp(mark, x, y), "")
	if row.Opens != "" {
		m.Buttons = append(m.Buttons, m.button(x, y, row.What+", "+row.Outcome, row.Opens))
	}
}
