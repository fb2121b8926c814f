package audit

import (
	"time"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
)

// tryDNSTimeout lets the target's last answer from the name server expire, and gives it no other.
func tryDNSTimeout(s *subject) {
	const timeToLive = 1100 * time.Millisecond // A little more than that of the run's answers.
	s.inject(history.StepReaction, audit.DNSTimeout, timeToLive+s.overdue())
	s.sleep(timeToLive)
	s.provoke(1, s.overdue())
	s.recover()
}

// tryDNSMove comes last, since the old address is dead for good.
func tryDNSMove(s *subject) {
	const longestCache = 30 * time.Second // The JVM keeps an address for this long, whatever its time to live.
	s.outlive(audit.DNSMoved, longestCache)
	if !s.settled() {
		s.giveUp()
	}
	s.recover()
}
