package suite

import (
	"github.com/chaos/chaos/assert/history"
)

// follower hands the snapshots of a run to a reader in a goroutine of its own. A reader that is slow misses some,
// and holds up neither the run nor other readers.
type follower struct {
	latest chan *history.History
	done   chan struct{}
}

func follow(read func(*history.History)) *follower {
	f := &follower{latest: make(chan *history.History, 1), done: make(chan struct{})}
	go func() {
		defer close(f.done)
		for snapshot := range f.latest {
			read(snapshot)
		}
	}()
	return f
}

// offer replaces any snapshot that is still waiting. It is for one goroutine at a time.
func (f *follower) offer(snapshot *history.History) {
	select {
	case <-f.latest:
	default:
	}
	f.latest <- snapshot
}

// stop takes no more snapshots. The channel is closed once the last has been read.
func (f *follower) stop() (done <-chan struct{}) {
	close(f.latest)
	return f.done
}
