package htmlreport

import (
	"fmt"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
)

// maxEvents bounds the marks in a row.
const maxEvents = 300

func (c *chart) phaseLane() {
	top := c.lane("lane", "Phases", barHeight, 0)
	if first := c.h.Phases[0].Start; c.x(first)-plotLeft > 10 {
		c.bar("phase idle", "warm-up", history.Span{Start: c.grid.From, End: first}, top)
	}
	for _, phase := range c.h.Phases {
		c.bar("phase", phase.Name, phase.Span, top)
	}
	finishing := history.Span{Start: c.h.Phases[len(c.h.Phases)-1].End, End: c.h.End}
	for _, run := range c.h.SerialRuns {
		finishing.End = min(finishing.End, run.Start)
		if run.Faulted.Start > 0 {
			c.bar("phase idle", run.Name, run.Faulted, top)
		}
	}
	if finishing.Start > 0 && c.x(finishing.End)-c.x(finishing.Start) > 10 {
		c.bar("phase idle", "requests finish", finishing, top)
	}
}

// faultLanes gives each of a phase's faults and actions a row. Phases share the rows.
func (c *chart) faultLanes() {
	var tops []float64
	used := map[string]int{}
	row := func(phase string) float64 {
		index := min(used[phase], maxRows-1)
		used[phase]++
		if index == 0 && len(tops) == 0 {
			tops = append(tops, c.lane("lane", "Injected", barHeight, 6))
		} else if index == len(tops) {
			tops = append(tops, c.lane("lane", "", barHeight, 3))
		}
		return tops[index]
	}
	for _, fault := range c.h.Faults {
		c.bar("fault", fault.Proxy+": "+fault.Description, fault.Span, row(fault.Phase))
	}
	for _, action := range c.h.Actions {
		text, x, y := action.Kind+" "+action.Subject, c.x(action.Start), row(action.Phase)+barHeight/2
		class := "action"
		if action.Error != "" {
			class, text = "action failed", action.Kind+" failed: "+action.Subject
		}
		c.shape(class, stamp(diamondMark, x, y), fmt.Sprintf("%s\n%s\n%s", text, c.during(action.Span), action.Error))
		c.note(text, x, y)
	}
}

// note writes beside a mark, on the side that has room.
func (c *chart) note(text string, x, y float64) {
	const width = 260
	if x+width > plotRight {
		c.label("note end", text, x-10, y, width)
	} else {
		c.label("note", text, x+10, y, width)
	}
}

// stallLane shows when the machine was too busy for the runner itself.
func (c *chart) stallLane() {
	if len(c.h.Stalls) == 0 {
		return
	}
	const height = 8
	y := c.lane("sub", "runner stalled", barHeight, laneGap) + barHeight/2
	drawnTo := 0.0
	for _, stall := range c.h.Stalls {
		if left, right := c.edges(stall); right > drawnTo+1 {
			c.shape("stall", box(left, y-height/2, right, y+height/2), "the runner stalled for "+display.Duration(stall.End-stall.Start))
			drawnTo = right
		}
	}
}

// lossLane shows the services that died and the remote proxies that went silent.
func (c *chart) lossLane() {
	h := c.h
	if len(h.Gaps)+len(h.Deaths) == 0 {
		return
	}
	top := c.lane("lane", "Lost", barHeight, laneGap)
	for _, gap := range h.Gaps[:min(len(h.Gaps), maxEvents)] {
		c.bar("gap", fmt.Sprintf("no record from %s %s: %s", gap.Proxy, gap.Replica, gap.Reason), gap.Span, top)
	}
	for _, death := range h.Deaths {
		text := death.Service + " died: " + death.Status
		c.shape("timed-out", stamp(crossMark, c.x(death.At), top+barHeight/2), text)
		c.note(text, c.x(death.At), top+barHeight/2)
	}
}
