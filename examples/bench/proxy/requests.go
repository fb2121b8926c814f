//go:build linux

package main

import (
	"regexp"

	"github.com/chaos/chaos/examples/bench/internal/harness"
)

func requestRows(subject string) []harness.Row { return harness.Rows(subject, "request", "requests") }

// wrk keeps 64 requests in flight, each on a connection of its own.
func wrk(scheme string) harness.Load {
	return harness.Load{
		Command: func(b *harness.Bench, p *harness.Process) []string {
			return []string{"wrk", "-t1", "-c64", "-d" + b.Seconds(), scheme + "://" + p.Addr}
		},
		Count:   regexp.MustCompile(`(\d+) requests in`),
		Rate:    regexp.MustCompile(`Requests/sec:\s+([\d.]+)`),
		Failure: regexp.MustCompile(`errors|Non-2xx`),
	}
}

// h2load keeps 64 requests in flight, eight on each HTTP/2 connection.
func h2load(scheme string) harness.Load {
	return harness.Load{
		Command: func(b *harness.Bench, p *harness.Process) []string {
			return []string{"h2load", "-t1", "-c8", "-m8", "-D" + b.Seconds(), scheme + "://" + p.Addr}
		},
		Count:   regexp.MustCompile(`(\d+) succeeded`),
		Rate:    regexp.MustCompile(`([\d.]+) req/s`),
		Failure: regexp.MustCompile(`[1-9]\d* (failed|errored|timeout|4xx|5xx)|protocol: http/1`),
	}
}
