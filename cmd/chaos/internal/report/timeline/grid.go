// Package timeline sums up a history over time, for the views of it. It judges nothing.
package timeline

import (
	"time"

	"github.com/chaos/chaos/assert/history"
)

// Origin is when traffic or the first phase began. Views leave out the set-up before it.
func Origin(h *history.History) history.Time {
	origin := h.End
	if len(h.Phases) > 0 {
		origin = h.Phases[0].Start
	}
	if requests := h.AllRequests(); requests.Len() > 0 {
		origin = min(origin, requests.At(0).Due)
	}
	return origin
}

// Grid divides a run into equal cells.
type Grid struct {
	From  history.Time
	Step  time.Duration
	Cells int
}

// NewGrid covers a run from its Origin with at most so many cells, whose step is a round figure and at least 100ms.
func NewGrid(h *history.History, cells int) Grid {
	from := Origin(h)
	length := max(h.End-from, 0)
	for decade := 100 * time.Millisecond; ; decade *= 10 {
		for _, step := range []time.Duration{decade, 2 * decade, 5 * decade} {
			if needed := int(length/step) + 1; needed <= max(cells, 2) {
				return Grid{from, step, needed}
			}
		}
	}
}

// PerSecond turns a cell's count into a rate.
func (g Grid) PerSecond(count int) float64 { return float64(count) / g.Step.Seconds() }

// At is when a cell begins.
func (g Grid) At(cell int) history.Time { return g.From + time.Duration(cell)*g.Step }

// Cell is the cell that holds a moment, or the nearest one.
func (g Grid) Cell(t history.Time) int { return min(max(int((t-g.From)/g.Step), 0), g.Cells-1) }

// EndOf reads an end that may never have come as the end of the history.
func EndOf(h *history.History, end history.Time) history.Time {
	if end == 0 {
		return h.End
	}
	return end
}

func within(h *history.History, span history.Span, t history.Time) bool {
	return t >= span.Start && t < EndOf(h, span.End)
}
