package faultproxy

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestLatencyDistributions(t *testing.T) {
	const ms = time.Millisecond
	for _, c := range []struct {
		latency          Latency
		jitter, p50, p99 time.Duration
	}{
		{Latency{P50: 40 * ms, P99: 2000 * ms}, 0, 40 * ms, 2000 * ms},
		{Latency{Delay: 300 * ms}, 50 * ms, 300 * ms, 349 * ms},
	} {
		random, delays := rand.New(rand.NewPCG(1, 2)), make([]time.Duration, 100_000)
		for i := range delays {
			delays[i] = c.latency.draw(c.jitter, random)
		}
		slices.Sort(delays)
		if p50, p99 := delays[50_000], delays[99_000]; (p50-c.p50).Abs() > c.p50/20 || (p99-c.p99).Abs() > c.p99/20 {
			t.Errorf("%+v: p50 %v and p99 %v", c, p50, p99)
		}
	}
}

func TestStubBooksTheFirstFreePlace(t *testing.T) {
	stub := newStubServers(Config{Stub: []Stub{{Latency: &Latency{Delay: 10}, Capacity: 2}}})[0]
	for _, c := range [][2]int64{{0, 10}, {1, 11}, {2, 20}, {3, 21}, {4, 30}, {25, 35}, {100, 110}, {100, 110}, {100, 120}} {
		if done := stub.book(time.Unix(0, c[0])).UnixNano(); done != c[1] {
			t.Fatalf("a call at %d is done at %d, want %d", c[0], done, c[1])
		}
	}
}
