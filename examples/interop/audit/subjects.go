package main

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"time"

	"github.com/chaos/chaos/examples/internal/e2e"
)

// settings are what a target was configured with, or what an audit measured. Zero is none, or not seen.
type settings struct {
	timeout, cooldown                  time.Duration
	attempts, threshold, probes, limit int
}

// subject is a target whose settings are known.
type subject struct {
	library, file string
	vars          map[string]string
	settings
}

// opossum has the settings of examples/node-opossum/shop.js. Its breaker goes by rate, and it has no limit.
func opossum() subject {
	return subject{
		library: "opossum", file: filepath.Join(e2e.Root(), "examples", "node-opossum", "scenario.yaml"),
		settings: settings{timeout: 300 * time.Millisecond, cooldown: time.Second, attempts: 1, probes: 1},
	}
}

// draw makes up a target. Its threshold may be below its attempts, and half of the targets forward no header.
func draw(random *rand.Rand, library, program string) subject {
	between := func(low, high int) int { return low + random.IntN(high-low+1) }
	millis := func(low, high int) time.Duration {
		return time.Duration(between(low/10, high/10)) * 10 * time.Millisecond
	}
	s := settings{
		timeout: millis(200, 990), cooldown: millis(500, 1990),
		attempts: between(1, 4), threshold: between(2, 8), probes: between(1, 3), limit: between(4, 32),
	}
	flags := fmt.Sprintf("-library %s -timeout %v -cooldown %v -attempts %d -threshold %d -probes %d -limit %d -backoff %v -jitter=%t -fallback=%t",
		library, s.timeout, s.cooldown, s.attempts, s.threshold, s.probes, s.limit, millis(60, 120), between(0, 1) == 1, between(0, 1) == 1)
	vars := map[string]string{"program": program, "settings": flags, "forward": fmt.Sprint(between(0, 1) == 1)}
	return subject{library, targetFile(), vars, s}
}

func targetFile() string {
	return filepath.Join(e2e.Root(), "examples", "interop", "audit", "_target.yaml")
}
