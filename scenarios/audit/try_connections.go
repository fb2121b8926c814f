package audit

import (
	"time"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
)

// tryRefusal refuses connections, whose attempts the proxy cannot see. If a request then takes longer than a single
// one would, it ends a second refusal early, to see whether the request is served after all.
func tryRefusal(s *subject) {
	s.inject(history.StepReaction, audit.Refused, enough)
	s.provoke(1, s.overdue())
	if !s.recover() {
		return
	}
	s.refresh()
	r, _ := s.Reaction(audit.Refused)
	if r.Wait < 2*s.Healthy.RequestP50+audit.Duration(80*time.Millisecond) || s.Healthy.Cached {
		return
	}
	// With jitter, the next request may give up in half of the time. One on a connection that is being cut fails at once.
	brief := min(r.Wait.D()/3, time.Second)
	s.cutConnections()
	s.inject(history.StepReaction, audit.BriefRefusal, brief)
	s.launch(s.pace)
	s.sleep(brief)
	s.step(history.Step{Purpose: history.StepWatch, Fault: string(audit.BriefRefusal)}, "connections are taken again", s.patience)
	s.drain()
	s.recover()
}

// cutConnections empties the target's pool.
func (s *subject) cutConnections() {
	const noticed = 50 * time.Millisecond
	s.inject(history.StepPrepare, audit.Refused, noticed)
	s.sleep(noticed)
}

// tryBlackhole makes the target connect anew, and leaves that unanswered.
func tryBlackhole(s *subject) {
	s.cutConnections()
	s.inject(history.StepReaction, audit.Blackhole, s.overdue())
	// The first request may fail at once, on a connection that the pool did not know to be cut.
	for range 3 {
		began := time.Now()
		s.provoke(s.observe().Callers+1, s.overdue())
		if time.Since(began) > afterglow {
			break
		}
	}
	s.recover()
}

func keepsConnections(s *subject) bool { return s.Healthy.Pooled && timesOutAnd(audit.SilentDrop)(s) }

// trySilentDrop lets requests overlap, since each connection of a pool may cost one a timeout.
func trySilentDrop(s *subject) {
	const longestClose = 15 * time.Second // pgx keeps a dead connection's place in its pool for this long.
	s.outlive(audit.SilentDrop, longestClose+5*time.Second)
	s.cutConnections() // Those that are still silent would keep their places in the pool from later experiments.
	s.recover()
}

// outlive sends requests until they are healthy in spite of a fault that does not end by itself.
func (s *subject) outlive(kind audit.Fault, patience time.Duration) {
	limit := min(patience+2*s.overdue()+s.nextCall()+2*s.cooldown(), s.Wait)
	s.inject(history.StepReaction, kind, limit)
	for began := time.Now(); s.alive() && time.Since(began) < limit; {
		// A request in flight may yet meet a dead connection.
		if s.settled() && s.drainTo(0, s.overdue()) && s.settled() {
			return
		}
		if o := s.observe(); s.light() && (o.Failed < o.Struck || o.Served == 0) {
			s.overlap(s.interval)
		} else {
			s.launch(s.interval)
			s.drainTo(0, s.timeout()/2+s.Healthy.RequestP99.D())
		}
	}
	s.drainTo(0, s.overdue())
}

// settled reports whether enough requests in a row have been healthy to have used each connection of a small pool.
func (s *subject) settled() bool {
	if s.expiring() {
		return s.observe().Healthy > 0
	}
	return s.observe().Healthy >= max(s.successesToClose(), 10)
}
