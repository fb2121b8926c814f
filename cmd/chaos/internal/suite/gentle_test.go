package suite

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chaos/chaos/assert/history"
)

// readSlowly takes a millisecond for each request.
func readSlowly(count *int) func(*history.History) {
	return func(h *history.History) {
		for range h.AllRequests().From(0) {
			time.Sleep(time.Millisecond)
			*count++
		}
	}
}

func TestALongReadingTakesAQuarterOfTheTime(t *testing.T) {
	for requests, want := range map[int]time.Duration{200: 200 * time.Millisecond, 10_250: 40250 * time.Millisecond} {
		synctest.Test(t, func(t *testing.T) {
			began, read := time.Now(), 0
			gently(t.Context(), readSlowly(&read))(&history.History{Requests: make([]history.Request, requests)})
			if took := time.Since(began); read != requests || (took-want).Abs() > want/100 {
				t.Errorf("read %d of %d requests in %v, want %v", read, requests, took, want)
			}
		})
	}
}

func TestALongReadingEndsWithTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		read := 0
		viewer := follow(gently(ctx, readSlowly(&read)))
		viewer.offer(&history.History{Requests: make([]history.Request, 10_000)})
		<-viewer.stop()
		if read > 500 {
			t.Errorf("it went on for %d requests", read)
		}
	})
}
