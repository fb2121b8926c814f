package timeline

import (
	"net/http"

	"github.com/chaos/chaos/assert/history"
)

// Calls sums up one proxy's calls in a cell.
type Calls struct {
	// Plain, Faulted and Broken divide the calls that began in the cell. Broken ones failed without a fault.
	Plain, Faulted, Broken int
	// Held is how many calls a fault was keeping waiting as the cell began.
	Held int
}

// Count is the number of calls that began.
func (c Calls) Count() int { return c.Plain + c.Faulted + c.Broken }

// CallsByCell sums up a proxy's calls in each cell.
func CallsByCell(h *history.History, proxy string, g Grid) []Calls {
	cells := make([]Calls, g.Cells)
	heldChange := make([]int, g.Cells+1)
	for i := range h.Calls {
		call := &h.Calls[i]
		if call.Proxy != proxy {
			continue
		}
		switch cell := &cells[g.Cell(call.Start)]; {
		case call.Trouble != nil && len(call.Trouble.Faults) > 0:
			cell.Faulted++
		case call.Outcome == history.UpstreamError || call.Status >= http.StatusInternalServerError:
			cell.Broken++
		default:
			cell.Plain++
		}
		if call.Trouble != nil {
			for _, hold := range call.Trouble.Holds {
				heldChange[g.Cell(hold.Start)+1]++
				heldChange[g.Cell(EndOf(h, hold.End))+1]--
			}
		}
	}
	held := 0
	for i := range cells {
		held += heldChange[i]
		cells[i].Held = held
	}
	return cells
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
