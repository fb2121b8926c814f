package resilience

import (
	"math"
	"testing"
	"time"
)

func TestBackoffStaysWithinItsBoundsForAnyAttempt(t *testing.T) {
	for _, limit := range []time.Duration{time.Second, math.MaxInt64} {
		for jitter := range NoJitter + 1 {
			cfg := RetryConfig{BaseDelay: 100 * time.Millisecond, MaxDelay: limit, Jitter: jitter}
			var last time.Duration
			for attempt := 1; attempt <= 2000; attempt++ {
				last = cfg.backoff(attempt, last)
				if last < 0 || last > limit {
					t.Fatalf("jitter %d, attempt %d: %v is outside 0 to %v", jitter, attempt, last, limit)
				}
			}
		}
	}
}

func TestEachJitterFillsItsRange(t *testing.T) {
	const ms = time.Millisecond
	for jitter, want := range map[Jitter][2]time.Duration{
		FullJitter: {0, 400 * ms}, EqualJitter: {200 * ms, 400 * ms}, DecorrelatedJitter: {100 * ms, 900 * ms}, NoJitter: {400 * ms, 400 * ms},
	} {
		cfg := RetryConfig{BaseDelay: 100 * ms, MaxDelay: time.Minute, Jitter: jitter}
		low, high := time.Hour, time.Duration(0)
		for range 5000 {
			pause := cfg.backoff(3, 300*ms)
			low, high = min(low, pause), max(high, pause)
		}
		if low < want[0] || low > want[0]+20*ms || high > want[1] || high < want[1]-20*ms {
			t.Errorf("jitter %d spans %v to %v, want %v", jitter, low, high, want)
		}
	}
}
