//go:build linux

package main

import (
	"regexp"
	"strconv"

	"github.com/chaos/chaos/examples/bench/internal/harness"
)

// redis-benchmark takes a count and no duration. On two cores it makes about this many round trips a second.
const redisRoundTrips = 40_000

var redis = harness.Program{Name: "Redis", Command: func(p *harness.Process) ([]string, string) {
	return []string{"redis-server", "--bind", "127.0.0.1", "--port", p.Port(), "--save", "", "--dir", p.Dir}, ""
}}

func redisMeasure(name string, pipeline int) harness.Measure {
	load := harness.Load{
		Command: func(b *harness.Bench, p *harness.Process) []string {
			count := redisRoundTrips * int(b.Duration.Seconds()) * pipeline
			return []string{
				"redis-benchmark", "-h", "127.0.0.1", "-p", p.Port(), "-t", "set", "-r", "10000",
				"-n", strconv.Itoa(count), "-P", strconv.Itoa(pipeline),
			}
		},
		Count:   regexp.MustCompile(`(\d+) requests completed`),
		Rate:    regexp.MustCompile(`([\d.]+) requests per second`),
		Failure: regexp.MustCompile(`(?i)error`),
	}
	return harness.Measure{
		Upstream: redis.AsUpstream, Take: load.Take, Rows: harness.Rows(name, "command", "commands"),
		Ours: harness.Faultproxy("faultproxy", "redis", nil), Peers: []harness.Program{rawTCP},
	}
}
