package timeline

import (
	"slices"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/trace"
)

// Calls sums up one proxy's calls in a cell.
type Calls struct {
	// These divide the calls that began in the cell. No fault hit those that Failed, or that their caller GaveUp on.
	Plain, Faulted, Failed, GaveUp int
	// Held is how many calls a fault was keeping waiting as the cell began.
	Held int
	// MostHeld is the most that were kept waiting at once during the cell.
	MostHeld int
}

// Count is the number of calls that began.
func (c Calls) Count() int { return c.Plain + c.Faulted + c.Failed + c.GaveUp }

// gaveUp leaves out streams, raw connections and blocking reads, which callers end as a matter of course.
func gaveUp(call *history.Call) bool {
	return call.Outcome == history.CallerLeft && call.Status == 0 && call.Role() != history.Opaque && call.Role() != history.Wait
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
		case trace.Failed(call):
			cell.Failed++
		case gaveUp(call):
			cell.GaveUp++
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

// ProxiesToShow picks the proxies for a view that has room for so many, and keeps their order. It takes all that had
// a fault, even beyond that room; then those whose calls went badly; then the others.
func ProxiesToShow(h *history.History, cells map[string][]Calls, room int) (shown []history.Proxy, hidden []string) {
	chosen := map[string]bool{}
	for _, fault := range h.Faults {
		chosen[fault.Proxy] = true
	}
	for _, proxy := range h.Proxies {
		if len(chosen) < room && slices.ContainsFunc(cells[proxy.Name], func(cell Calls) bool { return cell.Failed+cell.GaveUp > 0 }) {
			chosen[proxy.Name] = true
		}
	}
	for _, proxy := range h.Proxies {
		if chosen[proxy.Name] || len(chosen) < room {
			chosen[proxy.Name] = true
			shown = append(shown, proxy)
		} else {
			hidden = append(hidden, proxy.Name)
		}
	}
	return shown, hidden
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
