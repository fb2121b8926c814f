package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// limitGarbage collects sooner as the heap grows, until ctx ends. Most of a long run's heap is its history, which
// stays alive, and by default the process would take twice that.
func limitGarbage(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	ticker := time.NewTicker(500 * time.Millisecond)
	defer ticker.Stop()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for current := 100; ; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		metrics.Read(live)
		if wanted := garbagePercent(live[0].Value.Uint64()); wanted != current {
			debug.SetGCPercent(wanted)
			current = wanted
		}
	}
}

// garbagePercent allows 64 MiB of garbage, but no less than a quarter of the live heap, so that collecting stays a
// fixed share of the work.
func garbagePercent(live uint64) int {
	const allowance = 64 << 20
	return int(max(25, 100*allowance/max(live, allowance)))
}
