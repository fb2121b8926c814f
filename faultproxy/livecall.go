package faultproxy

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	recentCalls = 1000 // enough for a Go test to look back on; a run has its observer
	keptPerCall = 32   // hits and holds, of which a long TCP connection would gather millions
)

// callLog numbers calls and keeps the latest.
type callLog struct {
	observer func(Call)
	lastID   atomic.Uint64
	recent   [recentCalls]atomic.Pointer[liveCall]
}

// begin starts to report c. A liveCall that is never begun is out of scope: no fault picks it and nobody hears of it.
func (l *callLog) begin(c *liveCall) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ID, c.observer = l.lastID.Add(1), l.observer
	l.recent[c.ID%recentCalls].Store(c)
	c.report(Began)
}

func (l *callLog) snapshot() []Call {
	var calls []Call
	last := l.lastID.Load()
	for id := last - min(last, recentCalls) + 1; id <= last; id++ {
		if c := l.recent[id%recentCalls].Load(); c != nil && c.ID == id {
			c.mu.Lock()
			calls = append(calls, c.current())
			c.mu.Unlock()
		}
	}
	return calls
}

// liveCall is the record of a call under way. Nothing changes it once it has ended.
type liveCall struct {
	bytesUp, bytesDown atomic.Int64
	readUp, readDown   atomic.Int64

	mu sync.Mutex
	Call
	observer func(Call)
	choices  []choice
	holds    int // how many have begun; the number of the latest
}

// choice remembers whether a fault picked the call, so that it draws only once.
type choice struct {
	fault       *activeFault
	seed        uint64
	picked, hit bool
}

func (c *liveCall) inScope() bool { return c.ID != 0 }

func (c *liveCall) current() Call {
	if c.Stage != Ended {
		c.countBytes()
	}
	return c.Call
}

func (c *liveCall) countBytes() {
	c.BytesUp, c.BytesDown = c.bytesUp.Load(), c.bytesDown.Load()
	c.ReadUp, c.ReadDown = c.readUp.Load(), c.readDown.Load()
}

func (c *liveCall) report(stage Stage) {
	c.countBytes()
	c.Stage = stage
	if c.observer != nil {
		c.observer(c.Call)
	}
}

func (c *liveCall) update(change func(*Call)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Stage != Ended {
		change(&c.Call)
	}
}

// pickedBy reports whether f selects this call.
func (c *liveCall) pickedBy(f *activeFault) (seed uint64, picked bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	chosen, isNew := c.choiceOf(f)
	if isNew && c.inScope() && f.Scope.Covers(&c.Call) && f.Match.Matches(&c.Call) && f.fits(c.Statement) {
		chosen.seed, chosen.picked = f.draw()
	}
	return chosen.seed, chosen.picked
}

func (c *liveCall) choiceOf(f *activeFault) (chosen *choice, isNew bool) {
	if i := slices.IndexFunc(c.choices, func(old choice) bool { return old.fault == f }); i >= 0 {
		return &c.choices[i], false
	}
	c.choices = append(slices.DeleteFunc(c.choices, func(old choice) bool { return old.fault.isOver() }), choice{fault: f})
	return &c.choices[len(c.choices)-1], true
}

// hit records that f acted on the call, unless it has before.
func (c *liveCall) hit(f *activeFault) {
	c.update(func(call *Call) {
		if chosen, _ := c.choiceOf(f); !chosen.hit {
			chosen.hit = true
			call.Hits = appendBounded(call.Hits, Hit{f.name, time.Now()})
			c.report(Faulted)
		}
	})
}

func (c *liveCall) wasHit() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.Hits) > 0
}

// hold opens a hold, and returns the number by which to release it. The two directions of a connection can wait
// at once; the hold that opened first stands for both, unless the other is of a new fault and has no set end.
func (c *liveCall) hold(f *activeFault, effect string, endless bool) (number int) {
	c.update(func(call *Call) {
		if c.isHeld() {
			if !endless || call.Holds[len(call.Holds)-1].Fault == f.name {
				return
			}
			c.closeHold()
		}
		c.holds++
		number = c.holds
		call.Holds = appendBounded(call.Holds, Hold{Fault: f.name, Effect: effect, Start: time.Now()})
		c.report(Held)
	})
	return number
}

func (c *liveCall) release(number int) {
	c.update(func(*Call) {
		if number == c.holds && c.isHeld() {
			c.closeHold()
		}
	})
}

func (c *liveCall) isHeld() bool {
	return len(c.Holds) > 0 && c.Holds[len(c.Holds)-1].Released.IsZero()
}

func (c *liveCall) closeHold() {
	c.Holds = slices.Clone(c.Holds) // earlier snapshots share the old ones
	c.Holds[len(c.Holds)-1].Released = time.Now()
	c.report(Released)
}

func (c *liveCall) end(how *ending) {
	if how.by != nil {
		c.hit(how.by)
	}
	c.update(func(*Call) { c.finish(how) })
}

// endIfHeld ends the record, though bytes may still flow.
func (c *liveCall) endIfHeld(how *ending) {
	c.update(func(*Call) {
		if c.isHeld() {
			c.finish(how)
		}
	})
}

func (c *liveCall) finish(how *ending) {
	c.End, c.Outcome = time.Now(), how.outcome
	if how.cause != nil {
		c.Cause = how.cause.Error()
	}
	c.report(Ended)
}

// appendBounded leaves list as it is, since snapshots share it.
func appendBounded[T any](list []T, item T) []T {
	return append(slices.Clip(list[max(0, len(list)-keptPerCall+1):]), item)
}
