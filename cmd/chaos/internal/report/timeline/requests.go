package timeline

import (
	"net/http"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/trace"
)

// Class sorts requests by what they got.
type Class int

// The classes of a request.
const (
	OK          Class = iota // answered with a status under 400
	ClientError              // 4xx
	ServerError              // 5xx
	TimedOut
	Failed     // refused, reset or cut short
	Unfinished // in flight, cut off by the end of the run, or never sent
)

// ClassOf classifies a request.
func ClassOf(r *history.Request) Class {
	switch {
	case r.Outcome == history.TimedOut:
		return TimedOut
	case r.Outcome == history.Failed:
		return Failed
	case r.Outcome != history.Answered:
		return Unfinished
	case r.Response.Status >= http.StatusInternalServerError:
		return ServerError
	case r.Response.Status >= http.StatusBadRequest:
		return ClientError
	}
	return OK
}

// Latency is how long a request took from when it was due, or has taken so far.
func Latency(h *history.History, r *history.Request) time.Duration {
	return max(EndOf(h, r.End)-r.Due, 0)
}

// Requests sums up the requests of a stretch of time.
type Requests struct {
	Count int
	// Errors counts those that ended with anything but a status under 400.
	Errors  int
	Slowest time.Duration
}

// Add counts a request.
func (s *Requests) Add(h *history.History, r *history.Request) {
	s.Count++
	if class := ClassOf(r); class != OK && class != Unfinished {
		s.Errors++
	}
	s.Slowest = max(s.Slowest, Latency(h, r))
}

// EndingsByCell sums up the requests that ended in each cell, whose Slowest also covers those still waiting.
// That is how a run looks as it happens: a hang shows at once, and no cell changes once it is over.
func EndingsByCell(h *history.History, g Grid) []Requests {
	cells := make([]Requests, g.Cells)
	for _, r := range h.AllRequests().From(0) {
		last := g.Cell(EndOf(h, r.End))
		for waiting := g.Cell(r.Due); waiting < last; waiting++ {
			cells[waiting].Slowest = max(cells[waiting].Slowest, g.At(waiting+1)-r.Due)
		}
		cells[last].Add(h, r)
	}
	return cells
}

// RequestsIn sums up the requests due in a span, and gives their median and 99th percentile latency.
func RequestsIn(h *history.History, span history.Span) (sum Requests, p50, p99 time.Duration) {
	latencies := func(yield func(time.Duration) bool) {
		for _, r := range h.AllRequests().During(span) {
			if !within(h, span, r.Due) {
				continue
			}
			sum.Add(h, r)
			if !yield(Latency(h, r)) {
				return
			}
		}
	}
	quantiles := trace.Quantiles(latencies, 0.5, 0.99)
	return sum, quantiles[0], quantiles[1]
}
