package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// limitGarbage keeps the garbage at a fixed size, until ctx ends. By default it is as large as what is alive, so a
// small heap is collected dozens of times a second under load, and a large one takes twice its memory.
func limitGarbage(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	for current := 100; ; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		metrics.Read(live)
		if wanted := garbagePercent(live[0].Value.Uint64() + live[1].Value.Uint64()); wanted != current {
			debug.SetGCPercent(wanted)
			current = wanted
		}
	}
}

// garbagePercent allows 32 MiB of garbage. It allows no less than a quarter of what is alive, so that collecting stays
// a fixed share of the work, and no more than four times that, since the heap may grow before the next look.
func garbagePercent(live uint64) int {
	const allowance = 32 << 20
	return int(min(max(25, 100*allowance/max(live, 1)), 400))
}
