package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
)

const tableHead = "| Proxies | Calls recorded, of those made | Gaps | Fault in force on all | Worst clock error seen | Send lag, p99 | Runner's CPU | Exit code |\n" +
	"|---:|---:|---:|---:|---:|---:|---:|---:|"

type measurement struct {
	size, made, recorded, gaps, exitCode int
	switching, clockError, lag           time.Duration
	cores                                float64
}

func (m *measurement) read(h *history.History) error {
	if len(h.Faults) == 0 || len(h.Phases) < 2 {
		return fmt.Errorf("the run injected nothing: %s", h.Reason)
	}
	m.recorded, m.gaps, m.switching = len(h.Calls), len(h.Gaps), h.Phases[1].Start-h.Faults[0].Start
	// A call begins while its request is in flight. By however much it seems not to, the clocks were corrected wrongly.
	for _, call := range h.Calls {
		for _, id := range call.Requests {
			request := h.Requests[id-1]
			m.clockError = max(m.clockError, request.Sent-call.Start, call.Start-request.End)
		}
	}
	var lags []time.Duration
	for _, request := range h.Requests {
		lags = append(lags, request.Sent-request.Due)
	}
	slices.Sort(lags)
	m.lag = lags[len(lags)*99/100]
	return nil
}

func (m measurement) keptUp() bool { return m.recorded == m.made && m.gaps == 0 && m.exitCode == 0 }

func (m measurement) String() string {
	ms := func(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }
	return fmt.Sprintf("| %d | %d of %d | %d | %s | %s | %s | %.2f cores | %d |",
		m.size, m.recorded, m.made, m.gaps, ms(m.switching), ms(m.clockError), ms(m.lag), m.cores, m.exitCode)
}
