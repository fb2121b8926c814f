package control

import (
	"slices"
	"sync"

	"github.com/chaos/chaos/faultproxy"
)

const (
	// maxBacklog bounds the bytes that wait for one reader.
	maxBacklog = 32 << 20
	// callSize is roughly what a call takes without its path and header.
	callSize    = 512
	maxWatchers = 8 // each may hold a whole backlog
)

// feed queues calls for one reader. It never makes the proxy wait: a reader that falls too far behind is cut off, and told.
type feed struct {
	scope *faultproxy.Match
	ready chan struct{} // holds a token while there is something to take

	mu      sync.Mutex
	queue   []faultproxy.Call
	backlog int
	count   uint64 // calls queued so far
	reason  string // why it ended; empty while it is live
}

func (f *feed) publish(call *faultproxy.Call) {
	if call.Unseen == "" && !f.scope.Covers(call) {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.reason != "" {
		return
	}
	f.backlog += callSize + len(call.Path) + len(call.Header)
	if f.backlog > maxBacklog {
		f.reason = "calls came faster than they were read, and some were lost"
	} else {
		f.queue = append(f.queue, *call)
		f.count++
	}
	f.wake()
}

func (f *feed) wake() {
	select {
	case f.ready <- struct{}{}:
	default:
	}
}

func (f *feed) end(reason string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.reason == "" {
		f.reason = reason
	}
	f.wake()
}

// take empties the queue. A reason means that nothing will follow these calls.
func (f *feed) take() (calls []faultproxy.Call, reason string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	calls, f.queue, f.backlog = f.queue, nil, 0
	return calls, f.reason
}

// position is the number of calls queued so far. A reason means that later ones were not.
func (f *feed) position() (count uint64, reason string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.count, f.reason
}

// feeds are the readers of one proxy.
type feeds struct {
	mu  sync.RWMutex
	all []*feed
}

// callsAreConnections tells that a call which began before a run may still carry the run's traffic.
func callsAreConnections(protocol faultproxy.Protocol) bool { return protocol == faultproxy.TCP }

// subscribe starts a feed. It opens with the TCP connections that are already there, since a pool may never make another.
func (e *entry) subscribe(scope *faultproxy.Match) *feed {
	f := &feed{scope: scope, ready: make(chan struct{}, 1)}
	e.feeds.mu.Lock()
	e.feeds.all = append(e.feeds.all, f)
	e.feeds.mu.Unlock()
	if e.proxy == nil || !callsAreConnections(e.spec.Config.Protocol()) {
		return f
	}
	open := slices.DeleteFunc(e.proxy.Calls(), func(call faultproxy.Call) bool { return !call.End.IsZero() })
	for i := range open {
		open[i].Stage = faultproxy.Began
	}
	// They go first, in case one of them has ended meanwhile.
	f.mu.Lock()
	defer f.mu.Unlock()
	f.queue, f.count = append(open, f.queue...), f.count+uint64(len(open))
	return f
}

func (s *feeds) remove(f *feed) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all = slices.DeleteFunc(s.all, func(other *feed) bool { return other == f })
}

func (s *feeds) len() int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.all)
}

func (s *feeds) publish(call *faultproxy.Call) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, f := range s.all {
		f.publish(call)
	}
}

func (s *feeds) endAll(reason string) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, f := range s.all {
		f.end(reason)
	}
}
