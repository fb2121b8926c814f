package faultproxy

import (
	"sync"
	"time"
)

// unseenReasons are those that a proxy has given for calls that it cannot see.
type unseenReasons struct {
	mu    sync.Mutex
	given map[string]time.Time
}

// due lets a reason be repeated each second, since a run that leases the proxy later must hear of it too.
func (r *unseenReasons) due(reason string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.given[reason]) < time.Second {
		return false
	}
	r.given[reason] = time.Now()
	return true
}

// reportUnseen tells the observer why calls may go round the proxy. The notice passes the scope that about does.
func (s *session) reportUnseen(reason string, about Call) {
	if !s.proxy.unseen.due(reason) {
		return
	}
	notice := &liveCall{Call: about}
	notice.Conn, notice.Start, notice.Unseen = s.id, time.Now(), reason
	s.proxy.calls.begin(notice)
	notice.end(endCompleted)
}
