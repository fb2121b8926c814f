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
	// MostHeld is the most that were kept waiting at once during the cell.
	MostHeld int
}

// Count is the number of calls that began.
func (c Calls) Count() int { return c.Plain + c.Faulted + c.Broken }

// broken reports whether a call got no answer from the upstream, or a server error.
func broken(call *history.Call) bool {
	return call.Outcome == history.UpstreamError || call.Status >= http.StatusInternalServerError
}

// CallsByCell sums up the calls in each cell, for each proxy of the history.
func CallsByCell(h *history.History, g Grid) map[string][]Calls {
	byProxy, held := map[string][]Calls{}, map[string]*heldCounter{}
	for _, proxy := range h.Proxies {
		byProxy[proxy.Name] = make([]Calls, g.Cells)
		held[proxy.Name] = &heldCounter{grid: g, cells: byProxy[proxy.Name]}
	}
	for _, call := range h.AllCalls().From(0) {
		cells := byProxy[call.Proxy]
		if cells == nil {
			continue
		}
		switch cell := &cells[g.Cell(call.Start)]; {
		case call.Trouble != nil && len(call.Trouble.Faults) > 0:
			cell.Faulted++
		case broken(call):
			cell.Broken++
		default:
			cell.Plain++
		}
		if call.Trouble != nil {
			held[call.Proxy].add(h, call)
		}
	}
	for _, counter := range held {
		counter.finish()
	}
	return byProxy
}

// CallsIn counts the calls that began in a span, by proxy.
func CallsIn(h *history.History, span history.Span) map[string]int {
	counts := make(map[string]int, len(h.Proxies))
	for _, proxy := range h.Proxies {
		counts[proxy.Name] = 0
	}
	for _, call := range h.AllCalls().During(span) {
		if within(h, span, call.Start) {
			counts[call.Proxy]++
		}
	}
	return counts
}
