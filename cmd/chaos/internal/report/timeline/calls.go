package timeline

import (
	"net/http"
	"slices"

	"github.com/chaos/chaos/assert/history"
)

// Calls sums up one proxy's calls in a cell.
type Calls struct {
	// Plain, Faulted and Broken divide the calls that began in the cell. Broken ones failed without a fault.
	Plain, Faulted, Broken int
	// Held is how many calls a fault was keeping waiting as the cell began.
	Held int
	// MostHeld is the most that were kept waiting at once during the cell.
	MostHeld int
}

// Count is the number of calls that began.
func (c Calls) Count() int { return c.Plain + c.Faulted + c.Broken }

// Broken reports whether a call got no answer from the upstream, or a server error.
func Broken(call *history.Call) bool {
	return call.Outcome == history.UpstreamError || call.Status >= http.StatusInternalServerError
}

// CallsByCell sums up a proxy's calls in each cell.
func CallsByCell(h *history.History, proxy string, g Grid) []Calls {
	cells := make([]Calls, g.Cells)
	var starts, ends []history.Time
	for i := range h.Calls {
		call := &h.Calls[i]
		if call.Proxy != proxy {
			continue
		}
		switch cell := &cells[g.Cell(call.Start)]; {
		case call.Trouble != nil && len(call.Trouble.Faults) > 0:
			cell.Faulted++
		case Broken(call):
			cell.Broken++
		default:
			cell.Plain++
		}
		if call.Trouble != nil {
			for _, hold := range call.Trouble.Holds {
				starts, ends = append(starts, hold.Start), append(ends, EndOf(h, hold.End))
			}
		}
	}
	countHeld(cells, g, starts, ends)
	return cells
}

// countHeld goes through the holds in the order of time, so that it misses no peak between the cells' edges.
func countHeld(cells []Calls, g Grid, starts, ends []history.Time) {
	slices.Sort(starts)
	slices.Sort(ends)
	begun, ended := 0, 0
	endBefore := func(t history.Time) {
		for ended < begun && ends[ended] < t {
			ended++
		}
	}
	for i := range cells {
		endBefore(g.At(i))
		cells[i].Held = begun - ended
		endBefore(g.At(i) + 1)
		cells[i].MostHeld = begun - ended
		for begun < len(starts) && g.Cell(starts[begun]) == i {
			endBefore(starts[begun] + 1)
			begun++
			cells[i].MostHeld = max(cells[i].MostHeld, begun-ended)
		}
	}
}

// CallsIn counts the calls that began in a span, by proxy.
func CallsIn(h *history.History, span history.Span) map[string]int {
	counts := make(map[string]int, len(h.Proxies))
	for _, proxy := range h.Proxies {
		counts[proxy.Name] = 0
	}
	for i := range h.Calls {
		if call := &h.Calls[i]; within(h, span, call.Start) {
			counts[call.Proxy]++
		}
	}
	return counts
}
