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
	// maxRecordsForBreaker bounds the memory for inferring a breaker's states, which takes the whole run at once.
	maxRecordsForBreaker = 100_000
)

// allProxyLanes draws every proxy that had a fault, and as many others as there is room for, those in trouble first.
func (c *chart) allProxyLanes() {
	drawn := map[string]bool{}
	for _, fault := range c.h.Faults {
		drawn[fault.Proxy] = true
	}
	cells := timeline.CallsByCell(c.h, c.grid)
	for _, proxy := range c.h.Proxies {
		if len(drawn) < maxRows && slices.ContainsFunc(cells[proxy.Name], func(cell timeline.Calls) bool { return cell.Broken > 0 }) {
			drawn[proxy.Name] = true
		}
	}
	var hidden []string
	for _, proxy := range c.h.Proxies {
		if !drawn[proxy.Name] && len(drawn) >= maxRows {
			hidden = append(hidden, proxy.Name)
			continue
		}
		drawn[proxy.Name] = true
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

	var plain, faulted, broken strings.Builder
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
		stack(&broken, cell.Broken)
	}
	c.shape("plain", plain.String(), "")
	c.shape("faulted", faulted.String(), "")
	c.shape("broken", broken.String(), "")
	for i, cell := range cells {
		if cell.Count() > 0 {
			c.tip(i, top, callsHeight, fmt.Sprintf("%s: %d hit by a fault, %d failed upstream", display.Count(cell.Count(), noun), cell.Faulted, cell.Broken))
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
	if max(c.requests.Len(), c.calls.Len()) > maxRecordsForBreaker {
		return
	}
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
