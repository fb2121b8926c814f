package faultproxy

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"
)

// Latency is a fixed Delay, or a log-normal spread of delays with the given median and 99th percentile.
type Latency struct {
	Delay time.Duration `yaml:"delay" chaos:"short,positive" doc:"A fixed delay."`
	P50   time.Duration `yaml:"p50" chaos:"positive" doc:"The median of a long-tailed delay."`
	P99   time.Duration `yaml:"p99" chaos:"positive" doc:"The 99th percentile of a long-tailed delay."`
}

// Validate requires one form or the other. A zero Delay is allowed, for use with jitter.
func (l Latency) Validate() error {
	switch {
	case l.Delay < 0 || l.P50 < 0 || l.P99 < 0:
		return errors.New("latency cannot be negative")
	case (l.P50 > 0) != (l.P99 > 0), l.Delay > 0 && l.P50 > 0:
		return errors.New("latency is a duration such as 300ms, or both p50 and p99")
	case l.P99 < l.P50:
		return fmt.Errorf("p99 (%v) cannot be below p50 (%v)", l.P99, l.P50)
	}
	return nil
}

var latencyEffect = effect{
	key:     "latency",
	present: func(f *Fault) bool { return f.Latency != nil },
	describe: func(f *Fault) string {
		switch {
		case f.Latency.P50 > 0:
			return fmt.Sprintf("p50 %v p99 %v", f.Latency.P50, f.Latency.P99)
		case f.Jitter > 0:
			return fmt.Sprintf("%v ±%v", f.Latency.Delay, f.Jitter)
		}
		return f.Latency.Delay.String()
	},
	strike: func(f *flow, s *step) error { return f.delay(s, s.fault.Latency.draw(s.fault.Jitter, s.random)) },
}

// delay holds the call until that long after it was ready, so that delays add up and the proxy's own time does not.
func (f *flow) delay(s *step, length time.Duration) error {
	due := f.ready.Add(length)
	err := f.hold(s, due)
	if !s.fault.isOver() {
		f.ready = due
	}
	return err
}

func (l *Latency) draw(jitter time.Duration, random *rand.Rand) time.Duration {
	const z99 = 2.3263478740408408 // the 99th percentile of the standard normal distribution
	delay := float64(l.Delay) + float64(jitter)*(2*random.Float64()-1)
	if l.P50 > 0 {
		sigma := math.Log(float64(l.P99)/float64(l.P50)) / z99
		delay = float64(l.P50) * math.Exp(sigma*random.NormFloat64())
	}
	return time.Duration(min(max(delay, 0), math.MaxInt64/2))
}
