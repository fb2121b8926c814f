package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chaos/chaos/examples/internal/e2e"
)

// BenchmarkShop times the audit of a shop with four dependencies, which must find its mistakes and no more.
func BenchmarkShop(b *testing.B) {
	e2e.Require(b, "redis-server", "psql")
	program := e2e.Build(b, "examples/interop/audit/shop")
	e2e.Build(b, "cmd/chaos")
	mistakes := []string{
		"duplicate_writes", "loses_background_work", "accepts_partial_body", "no_body_timeout", "no_connect_timeout",
		"no_conflict_retry", "leaks_error_bodies", "ignores_retry_after", "retries_404",
	}
	for _, mended := range []bool{false, true} {
		b.Run(fmt.Sprint("mended=", mended), func(b *testing.B) {
			for b.Loop() {
				r := mustAudit(b, 0, "", filepath.Join("shop", "_shop.yaml"), map[string]string{"program": program, "mended": fmt.Sprint(mended)})
				b.ReportMetric(r.Duration.duration().Seconds(), "s/audit")
				b.ReportMetric(float64(len(r.Findings)), "findings")
				for _, id := range mistakes {
					if found := slices.Contains(r.findings(), id); found == mended {
						b.Errorf("%s was found: %t", id, found)
					}
				}
			}
		})
	}
}
