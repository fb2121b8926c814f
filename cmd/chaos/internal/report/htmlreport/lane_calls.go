package htmlreport

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/cmd/chaos/internal/report/timeline"
)

const (
	callsHeight = 54.0
	heldHeight  = 30.0
)

func (c *chart) allProxyLanes() {
	cells := timeline.CallsByCell(c.h, c.grid)
	shown, hidden := timeline.ProxiesToShow(c.h, cells, maxRows)
	for _, proxy := range shown {
		c.proxyLanes(proxy, cells[proxy.Name])
	}
	if len(hidden) > 0 {
		c.noteRow("Without a fault, and not drawn: " + strings.Join(hidden, ", "))
	}
}

func (c *chart) proxyLanes(proxy history.Proxy, cells []timeline.Calls) {
	if !slices.ContainsFunc(cells, func(cell timeline.Calls) bool { return cell.Count()+cell.MostHeld > 0 }) {
		c.label("note", "no "+callNoun(proxy)+"s", plotLeft+6, c.lane("lane", proxy.Name, barHeight, laneGap/2)+barHeight/2, 200)
		return
	}
	c.callLane(proxy, cells)
	c.heldLane(cells)
	c.breakerLane(proxy)
}

func callNoun(proxy history.Proxy) string {
	if proxy.TCP {
		return "connection"
	}
	return "call"
}

func (c *chart) callLane(proxy history.Proxy, cells []timeline.Calls) {
	noun := callNoun(proxy)
	top := c.lane("lane", proxy.Name, callsHeight, laneGap+8)
	c.label("sub", noun+"s", 0, top+26, 100)
	c.callsTop[proxy.Name], c.HasCalls = top, true
	most := slices.MaxFunc(cells, func(a, b timeline.Calls) int { return a.Count() - b.Count() }).Count()
	c.scale(top, callsHeight, display.Rate(c.grid.PerSecond(most)))

	var plain, faulted, failed, gaveUp strings.Builder
	for i, cell := range cells {
		left, right, y := c.x(c.grid.At(i)), c.x(c.grid.At(i+1)), top+callsHeight
		stack := func(path *strings.Builder, count int) {
			if count > 0 {
				height := max(callsHeight*float64(count)/float64(most), 1)
				path.WriteString(box(left, y-height, max(right-1, left+1), y))
				y -= height
			}
		}
		stack(&plain, cell.Plain)
		stack(&faulted, cell.Faulted)
		stack(&failed, cell.Failed)
		stack(&gaveUp, cell.GaveUp)
	}
	c.shape("plain", plain.String(), "")
	c.shape("faulted", faulted.String(), "")
	c.shape("broken", failed.String(), "")
	c.shape("given-up", gaveUp.String(), "")
	for i, cell := range cells {
		if cell.Count() > 0 {
			c.tip(i, top, callsHeight, fmt.Sprintf("%s: %d hit by a fault, %d failed upstream, %d given up",
				display.Count(cell.Count(), noun), cell.Faulted, cell.Failed, cell.GaveUp))
		}
	}
}

// heldLane shows calls piling up, which is what a missing timeout looks like.
func (c *chart) heldLane(cells []timeline.Calls) {
	most := slices.MaxFunc(cells, func(a, b timeline.Calls) int { return a.MostHeld - b.MostHeld }).MostHeld
	if most == 0 {
		return
	}
	top := c.lane("sub", "held calls", heldHeight, 12)
	c.scale(top, heldHeight, strconv.Itoa(most))
	var path strings.Builder
	fmt.Fprintf(&path, "M%.1f %.1f", plotLeft, top+heldHeight)
	for i, cell := range cells {
		fmt.Fprintf(&path, "V%.1fH%.1f", top+heldHeight*(1-float64(cell.MostHeld)/float64(most)), c.x(c.grid.At(i+1)))
	}
	c.shape("held", fmt.Sprintf("%sV%.1fz", path.String(), top+heldHeight), fmt.Sprintf("up to %d held by a fault at once", most))
}

func (c *chart) breakerLane(proxy history.Proxy) {
	states := assert.BreakerStates(c.h, proxy.Name)
	if len(states) == 0 {
		return
	}
	top := c.lane("sub", "breaker, inferred", barHeight, 6)
	for _, state := range states[:min(len(states), maxEvents)] {
		c.HalfOpen = c.HalfOpen || state.State == assert.BreakerHalfOpen
		c.bar("breaker "+string(state.State), string(state.State), state.Span, top)
	}
}

// scale draws a lane's base line, and says what its full height stands for.
func (c *chart) scale(top, height float64, most string) {
	c.shape("grid", line(plotLeft, top, plotRight, top), "")
	c.shape("axis", line(plotLeft, top+height, plotRight, top+height), "")
	c.label("tick end", most, plotLeft-6, top+2, 62)
}
