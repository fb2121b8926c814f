package timeline

import (
	"slices"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/historytest"
)

func TestCells(t *testing.T) {
	h := historytest.Outage(100)
	grid := NewGrid(h, 11)
	if grid != (Grid{Step: time.Second, Cells: 11}) {
		t.Fatalf("grid = %+v", grid)
	}
	// The call of 2s was still held as the cell of 3s began, and that of 3s not yet.
	calls := CallsByCell(h, grid)["payments"]
	if want := []Calls{{Plain: 10}, {Faulted: 10, MostHeld: 10}, {Faulted: 10, Held: 10, MostHeld: 10}}; !slices.Equal(calls[1:4], want) {
		t.Errorf("calls = %v, want %v", calls[1:4], want)
	}
	if calls[8].Held != 0 {
		t.Error("calls were counted after their end")
	}
}

func TestThePeakOfALongRunIsExact(t *testing.T) {
	h := &history.History{End: 1000 * time.Second, Proxies: []history.Proxy{{Name: "db"}}, Phases: []history.Phase{{}}}
	head := &history.Head{Proxy: "db"}
	for i := range time.Duration(changesAtOnce) {
		life := history.Span{Start: i * 10 * time.Millisecond, End: (i + 64) * 10 * time.Millisecond}
		h.Calls = append(h.Calls, history.Call{Head: head, Start: life.Start, Trouble: &history.Trouble{Holds: []history.Hold{{Span: life}}}})
	}
	for i, cell := range CallsByCell(h, NewGrid(h, 11))["db"][:7] {
		if cell.MostHeld != 64 {
			t.Errorf("cell %d has a peak of %d", i, cell.MostHeld)
		}
	}
}

func TestHangShowsWhileItLasts(t *testing.T) {
	h := &history.History{End: 3500 * time.Millisecond, Requests: []history.Request{
		{Outcome: history.Pending}, {Due: time.Second, End: 2500 * time.Millisecond, Outcome: history.TimedOut},
	}}
	want := []Requests{{0, 0, time.Second}, {0, 0, 2 * time.Second}, {1, 1, 3 * time.Second}}
	if got := EndingsByCell(h, NewGrid(h, 4))[:3]; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestGridLeavesOutSetUp(t *testing.T) {
	h := &history.History{End: 31 * time.Second, Phases: []history.Phase{{Span: history.Span{Start: 30 * time.Second}}}}
	if grid := NewGrid(h, 50); grid != (Grid{30 * time.Second, 100 * time.Millisecond, 11}) {
		t.Errorf("grid = %+v", grid)
	}
}

func TestRequestInFlightCountsWithItsWaitSoFar(t *testing.T) {
	h := historytest.Outage(100)
	h.Requests[0] = history.Request{ID: 1, Outcome: history.Pending}
	sum, p50, p99 := RequestsIn(h, h.Phases[0].Span)
	if sum != (Requests{20, 0, h.End}) || p50 != 10*time.Millisecond || p99 != h.End {
		t.Errorf("got %+v, p50 %v, p99 %v", sum, p50, p99)
	}
}
