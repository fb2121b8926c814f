package terminal

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/cmd/chaos/internal/report/timeline"
)

const (
	labelWidth  = 12
	figureWidth = 15
	maxCells    = 90
	maxProxies  = 5
	// flatLatency keeps the noise of a fast service from filling its chart.
	flatLatency = 50 * time.Millisecond
)

// levels stop short of the full block, which would merge with the line above.
var levels = []rune("▁▂▃▄▅▆▇")

// charts draws the whole run so far, with the latest figure beside each line.
func (t *Terminal) charts(h *history.History) []string {
	columns, _ := t.size()
	width := min(max(columns-labelWidth-figureWidth-5, 10), maxCells)
	grid := timeline.NewGrid(h, width)
	// The last cell is still filling, and would look like a drop.
	cells := grid.Cells - 1
	if cells == 0 {
		return nil
	}
	recent := max(cells-max(int(time.Second/grid.Step), 1), 0)
	row := func(label, chart, figure string) string {
		return "  " + pad(ansi.Truncate(display.Line(label), labelWidth, "…"), labelWidth) + " " + pad(chart, width) + " " + figure
	}

	var latency, errors []float64
	var last timeline.Requests
	for i, cell := range timeline.EndingsByCell(h, grid)[:cells] {
		latency, errors = append(latency, cell.Slowest.Seconds()), append(errors, share(cell))
		if i >= recent {
			last = timeline.Requests{Count: last.Count + cell.Count, Errors: last.Errors + cell.Errors, Slowest: max(last.Slowest, cell.Slowest)}
		}
	}
	lines := []string{
		"",
		row("latency", t.sparkline(latency, flatLatency.Seconds(), t.style.accent), "max "+display.Duration(last.Slowest)),
		row("errors", t.sparkline(errors, 1, t.style.fail), fmt.Sprintf("%.0f%%", 100*share(last))),
	}
	calls := timeline.CallsByCell(h, grid)
	proxies, _ := timeline.ProxiesToShow(h, calls, maxProxies)
	for _, proxy := range proxies {
		chart, figure := t.callsChart(calls[proxy.Name][:cells], grid, recent)
		lines = append(lines, row("→ "+proxy.Name, chart, figure))
	}
	return append(lines, row("", t.faultStrip(h, grid, cells), ""))
}

func share(r timeline.Requests) float64 { return float64(r.Errors) / float64(max(r.Count, 1)) }

func (t *Terminal) callsChart(cells []timeline.Calls, grid timeline.Grid, recent int) (chart, figure string) {
	var counts []float64
	lately := 0
	for i, cell := range cells {
		counts = append(counts, float64(cell.Count()))
		if i >= recent {
			lately += cell.Count()
		}
	}
	figure = display.Rate(grid.PerSecond(lately) / float64(len(cells)-recent))
	if held := cells[len(cells)-1].Held; held > 0 {
		figure += t.style.fault.Render(fmt.Sprintf(" %d held", held))
	}
	return t.sparkline(counts, 1, t.style.pass), figure
}

// sparkline scales values to their largest, or to leastTop if that is larger. Zero is a faint dot.
func (t *Terminal) sparkline(values []float64, leastTop float64, style lipgloss.Style) string {
	top := max(slices.Max(values), leastTop)
	var b strings.Builder
	for _, value := range values {
		if value == 0 {
			b.WriteString(t.style.faint.Render("·"))
		} else {
			b.WriteString(style.Render(string(levels[int(math.Ceil(value/top*float64(len(levels))))-1])))
		}
	}
	return b.String()
}

// faultStrip marks the cells of the phases that inject something.
func (t *Terminal) faultStrip(h *history.History, grid timeline.Grid, cells int) string {
	strip := []rune(strings.Repeat(" ", cells))
	for _, phase := range h.Phases {
		if len(timeline.Injected(h, phase.Name)) == 0 {
			continue
		}
		from, to := grid.Cell(phase.Start), grid.Cell(timeline.EndOf(h, phase.End))
		label := []rune("└fault")
		for i := from; i < to; i++ {
			strip[i] = '─'
			if i-from < len(label) {
				strip[i] = label[i-from]
			}
		}
	}
	return t.style.fault.Render(string(strip))
}
