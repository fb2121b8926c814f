package resilience

import "time"

// A Permit is a breaker's leave to make one call. The zero Permit does nothing.
type Permit struct {
	period *period
	probe  uint64
	began  time.Duration
}

// Done reports how the call went. Call it once.
func (p Permit) Done(outcome Outcome) {
	if p.period == nil {
		return
	}
	p.finish(outcome, p.slow())
}

func (p *Permit) startClock() {
	if p.period != nil && p.period.breaker.cfg.SlowCall > 0 {
		p.began = p.period.breaker.now()
	}
}

func (p Permit) slow() bool {
	if p.period == nil {
		return false
	}
	b := p.period.breaker
	return b.cfg.SlowCall > 0 && b.now()-p.began >= b.cfg.SlowCall
}

func (p Permit) finish(outcome Outcome, slow bool) {
	switch {
	case p.period == nil:
	case p.period.state == HalfOpen:
		p.period.endProbe(p.probe, outcome, slow)
	case outcome == Success && !slow:
		p.period.countSuccess()
	case outcome.counts():
		p.period.countTrouble(outcome.failed(), slow)
	}
}

func (p *period) countSuccess() {
	// Reading first leaves the cache line shared between cores while all is well.
	if p.streak.Load() != 0 {
		p.streak.Store(0)
	}
	if p.window != nil {
		p.window.at(p.breaker.now()).calls.Add(1)
	}
}

func (p *period) countTrouble(failed, slow bool) {
	b := p.breaker
	trip := false
	if failed {
		trip = b.cfg.ConsecutiveFailures > 0 && p.streak.Add(1) >= int64(b.cfg.ConsecutiveFailures)
	} else {
		p.streak.Store(0)
	}
	if p.window != nil {
		now := b.now()
		bucket := p.window.at(now)
		bucket.calls.Add(1)
		if failed {
			bucket.flagged.Add(1)
		}
		if slow {
			bucket.slow.Add(1)
		}
		trip = trip || b.cfg.rateExceeded(p.window.sum(now))
	}
	if trip {
		b.move(p, Open)
	}
}

func (p *period) endProbe(probe uint64, outcome Outcome, slow bool) {
	b := p.breaker
	b.mu.Lock()
	defer b.unlockAndAnnounce()
	if _, running := p.probes[probe]; !running {
		return
	}
	delete(p.probes, probe)
	switch {
	case !outcome.counts():
	case outcome.failed() || slow:
		b.moveLocked(p, Open)
	default:
		p.passed++
		if p.passed == b.cfg.Probes {
			b.moveLocked(p, Closed)
		}
	}
}
