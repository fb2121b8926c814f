package traffic

import (
	"math"
	"sync"
	"time"
)

// schedule tells when each request is due. It never looks at the target, so a slow target cannot lower the rate.
type schedule struct {
	first time.Time
	rate  float64
}

func (s schedule) due(n int) time.Time { return s.first.Add(s.interval(float64(n))) }

func (s schedule) interval(requests float64) time.Duration {
	return time.Duration(requests / s.rate * float64(time.Second))
}

// pacer launches requests as they fall due. If it has fallen behind it catches up, with the times that were due.
type pacer struct {
	rates   chan float64
	nudges  chan struct{}
	done    chan struct{}
	running sync.WaitGroup
}

func startPacer(position int, launch func(due time.Time)) *pacer {
	p := &pacer{rates: make(chan float64), nudges: make(chan struct{}), done: make(chan struct{})}
	// Steps of the golden ratio keep traffic of equal rates apart, so that calls can be told apart by timing.
	_, offset := math.Modf(float64(position) * (2 - math.Phi))
	p.running.Go(func() { p.run(offset, launch) })
	return p
}

func (p *pacer) run(offset float64, launch func(due time.Time)) {
	var current schedule
	timer := time.NewTimer(math.MaxInt64)
	defer timer.Stop()
	for next := 0; ; {
		select {
		case <-timer.C:
		case <-p.nudges:
		case <-p.done:
			return
		case rate := <-p.rates:
			if rate != current.rate {
				current, next = schedule{rate: rate}, 0
				current.first = time.Now().Add(current.interval(offset))
			}
		}
		if current.rate == 0 {
			continue
		}
		for now := time.Now(); !current.due(next).After(now); next++ {
			launch(current.due(next))
		}
		timer.Reset(time.Until(current.due(next)))
	}
}

func (p *pacer) setRate(rate float64) {
	select {
	case p.rates <- rate:
	case <-p.done:
	}
}

// catchUp nudges twice, since the second is taken only when the launches that the first brought about are done.
func (p *pacer) catchUp() {
	for range 2 {
		select {
		case p.nudges <- struct{}{}:
		case <-p.done:
		}
	}
}

func (p *pacer) stop() {
	close(p.done)
	p.running.Wait()
}
