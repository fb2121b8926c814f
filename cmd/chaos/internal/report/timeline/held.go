package timeline

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
)

const (
	// changesAtOnce is how many starts and ends of holds are gathered before they are counted, which takes a megabyte.
	changesAtOnce = 1 << 16
	// lateness is how far out of order calls may be recorded. A remote proxy reports its calls several times a second.
	lateness = 10 * time.Second
)

// heldCounter goes through one proxy's holds in the order of time, so that it misses no peak between the cells' edges.
type heldCounter struct {
	grid  Grid
	cells []Calls
	// pending are the changes that are not counted yet, of which the last count had to leave kept.
	pending []change
	kept    int
	// held is the count so far, and begun the number of cells that it has reached.
	held, begun int
}

// change is the start of a hold, by 1, or its end, by -1.
type change struct {
	at history.Time
	by int
}

func (c *heldCounter) add(h *history.History, call *history.Call) {
	for _, hold := range call.Trouble.Holds {
		c.pending = append(c.pending, change{hold.Start, 1}, change{EndOf(h, hold.End), -1})
	}
	if len(c.pending) >= 2*c.kept+changesAtOnce {
		c.countUntil(call.Start - lateness)
	}
}

func (c *heldCounter) finish() { c.countUntil(math.MaxInt64) }

func (c *heldCounter) countUntil(t history.Time) {
	slices.SortFunc(c.pending, func(a, b change) int { return cmp.Or(cmp.Compare(a.at, b.at), a.by-b.by) })
	counted := 0
	for _, next := range c.pending {
		if next.at >= t {
			break
		}
		for ; c.begun < len(c.cells) && c.grid.At(c.begun) <= next.at; c.begun++ {
			c.cells[c.begun].Held, c.cells[c.begun].MostHeld = c.held, c.held
		}
		c.held += next.by
		cell := &c.cells[c.grid.Cell(next.at)]
		cell.MostHeld = max(cell.MostHeld, c.held)
		counted++
	}
	c.pending = slices.Delete(c.pending, 0, counted)
	c.kept = len(c.pending)
}
