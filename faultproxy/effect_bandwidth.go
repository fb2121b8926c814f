package faultproxy

import (
	"slices"
	"time"
)

var bandwidthEffect = effect{
	key:      "bandwidth",
	present:  func(f *Fault) bool { return f.Bandwidth != 0 },
	describe: func(f *Fault) string { return f.Bandwidth.String() },
	shaper:   func(s *step) shaper { return &throttle{rate: s.fault.Bandwidth} },
}

const (
	piecesPerSecond = 100 // smooth to a reader, at few writes
	// A timer that fires late must not lower the rate, so a throttle makes up for lost time: a little
	// across reads, and more for bytes that were already waiting.
	idleCredit = 3 * time.Millisecond
	lateCredit = 100 * time.Millisecond
)

// throttle models a link: a piece arrives when its last byte would have.
type throttle struct {
	rate Rate
	free time.Time // when the link has carried all earlier pieces
}

func (t *throttle) limit(n int) int { return int(min(Rate(n), max(1, t.rate/piecesPerSecond))) }

func (t *throttle) shape(piece []byte, f *flow, _ bool) shaping {
	now := time.Now()
	if t.free.IsZero() {
		t.free = now
	}
	start := slices.MaxFunc([]time.Time{t.free, f.ready.Add(-idleCredit), now.Add(-lateCredit)}, time.Time.Compare)
	t.free = start.Add(time.Duration(len(piece)) * time.Second / time.Duration(t.rate))
	return shaping{notBefore: t.free}
}
