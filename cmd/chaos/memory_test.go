package main

import "testing"

func TestGarbagePercent(t *testing.T) {
	for live, want := range map[uint64]int{0: 400, 16 << 20: 200, 64 << 20: 50, 256 << 20: 25, 8 << 30: 25} {
		if got := garbagePercent(live); got != want {
			t.Errorf("%d bytes alive: got %d%%, want %d%%", live, got, want)
		}
	}
}
