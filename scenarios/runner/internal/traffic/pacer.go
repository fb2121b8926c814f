package traffic

import (
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// A large backlog is worked off gradually. Sent at once, each of its requests would need a new connection,
// whose cost puts the runner further behind.
const (
	catchUpSpeed = 1.5
	burstLength  = 10 * time.Millisecond
	minBurst     = 64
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
	rates    chan float64
	catchUps chan time.Time
	done     chan struct{}
	running  sync.WaitGroup
}

func startPacer(position int, launch func(due time.Time)) *pacer {
	p := &pacer{rates: make(chan float64), catchUps: make(chan time.Time), done: make(chan struct{})}
	// Steps of the golden ratio keep traffic of equal rates apart, so that calls can be told apart by timing.
	_, offset := math.Modf(float64(position) * (2 - math.Phi))
	p.running.Go(func() { p.run(offset, launch) })
	return p
}

func (p *pacer) run(offset float64, launch func(due time.Time)) {
	var current schedule
	var allowance *rate.Limiter
	timer := time.NewTimer(math.MaxInt64)
	defer timer.Stop()
	for next := 0; ; {
		select {
		case <-timer.C:
		case until := <-p.catchUps:
			for ; current.rate != 0 && !current.due(next).After(until); next++ {
				launch(current.due(next))
			}
		case <-p.done:
			return
		case perSecond := <-p.rates:
			if perSecond != current.rate {
				current, next = schedule{rate: perSecond}, 0
				current.first = time.Now().Add(current.interval(offset))
				allowance = rate.NewLimiter(rate.Limit(catchUpSpeed*perSecond), max(minBurst, int(perSecond*burstLength.Seconds())))
			}
		}
		if current.rate == 0 {
			continue
		}
		now := time.Now()
		for ; !current.due(next).After(now) && allowance.AllowN(now, 1); next++ {
			launch(current.due(next))
		}
		wait := time.Until(current.due(next))
		if !current.due(next).After(now) {
			wait = time.Millisecond
		}
		timer.Reset(wait)
	}
}

func (p *pacer) setRate(perSecond float64) {
	select {
	case p.rates <- perSecond:
	case <-p.done:
	}
}

// catchUp asks twice, since the second is taken only when the launches that the first brought about are done.
// What falls due meanwhile is not waited for, since a pacer that is short of CPU would never be done with it.
func (p *pacer) catchUp() {
	now := time.Now()
	for range 2 {
		select {
		case p.catchUps <- now:
		case <-p.done:
		}
	}
}

func (p *pacer) stop() {
	close(p.done)
	p.running.Wait()
}
