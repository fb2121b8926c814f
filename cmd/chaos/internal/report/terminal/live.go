package terminal

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/cmd/chaos/internal/report"
	"github.com/chaos/chaos/cmd/chaos/internal/report/timeline"
)

const barWidth = 16

// liveView is a snapshot of a run, as lines.
type liveView struct {
	charts, checks []string
}

func (t *Terminal) newLiveView(h *history.History, settled []assert.Result, unsettled []assert.Expectation) *liveView {
	if len(h.Phases) == 0 && h.AllRequests().Len() == 0 {
		return nil
	}
	view := &liveView{charts: t.charts(h)}
	if len(h.Phases) == 0 {
		return view
	}
	for _, result := range slices.Concat(settled, assert.Live(h, unsettled)) {
		if slices.ContainsFunc(h.Phases, func(p history.Phase) bool { return p.Name == result.Phase }) {
			line := "  " + t.mark(result.Verdict) + " " + t.style.of(result.Verdict).Render(display.Line(report.FullLabel(result)))
			if result.Verdict != "" {
				line += "  " + t.style.faint.Render(display.Line(result.Message))
			}
			view.checks = append(view.checks, line)
		}
	}
	return view
}

func (t *Terminal) livePhase(h *history.History) string {
	switch {
	case len(h.Phases) == 0 && h.AllRequests().Len() == 0:
		return t.style.faint.Render("  setting up")
	case len(h.Phases) == 0:
		return t.style.faint.Render("  warming up")
	}
	phase := h.Phases[len(h.Phases)-1]
	name := t.style.bold.Render(display.Line(phase.Name))
	if n := len(h.SerialRuns); n > 0 {
		return "  " + t.style.bold.Render(display.Line(h.SerialRuns[n-1].Phase)) + t.style.faint.Render(" is repeated with one request at a time")
	}
	if !phase.Unfinished {
		// Requests keep coming only while something holds up the next phase, as `chaos demo --step` does.
		if requests := h.AllRequests(); requests.Len() > 0 && requests.At(requests.Len()-1).Due > phase.End {
			return "  " + name + t.style.faint.Render(" is over, but its traffic and faults go on")
		}
		return "  " + name + t.style.faint.Render(" is over; waiting for requests in flight")
	}
	elapsed := timeline.EndOf(h, phase.End) - phase.Start
	filled := min(max(int(barWidth*elapsed/max(phase.Planned, time.Millisecond)), 0), barWidth)
	return fmt.Sprintf("  %s %s%s %s  %s", name,
		t.style.accent.Render(strings.Repeat("━", filled)), t.style.faint.Render(strings.Repeat("─", barWidth-filled)),
		t.style.faint.Render(fmt.Sprintf("%.1fs/%s", elapsed.Seconds(), display.Duration(phase.Planned))),
		t.style.fault.Bold(true).Render(display.Line(strings.Join(timeline.Injected(h, phase.Name), "; "))))
}
