package record

import (
	"time"

	"github.com/chaos/chaos/assert/history"
)

const (
	// heartbeat is a fifth of minStall, so that a stall is measured closely at little cost.
	heartbeat = 4 * time.Millisecond
	// minStall is the threshold that history.History.Stalls documents.
	minStall = 20 * time.Millisecond
)

// watchForStalls notices when this process does not get to run, since its clock readings are then too late.
func (r *Recorder) watchForStalls() {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for last := r.Now(); ; {
		select {
		case <-ticker.C:
		case <-r.stop:
			return
		}
		beat := history.Span{Start: last, End: r.Now()}
		if beat.End-beat.Start > heartbeat+minStall {
			r.Update(func(h *history.History) { h.Stalls = append(h.Stalls, beat) })
		}
		last = beat.End
	}
}

// Starved returns a function that records a time in which a service, or a traffic's command, was short of CPU.
func (r *Recorder) Starved(name string) func(from, to time.Time) {
	return func(from, to time.Time) {
		starvation := history.Starvation{Service: name, Span: history.Span{Start: r.At(from), End: r.At(to)}}
		r.Update(func(h *history.History) { h.Starvations = append(h.Starvations, starvation) })
	}
}
