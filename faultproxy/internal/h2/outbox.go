package h2

import (
	"bytes"
	"errors"
	"runtime"
	"sync"
	"time"
)

const (
	// Bodies wait while this much is unsent, which is enough to keep a fast socket busy.
	outboxSize = 128 << 10
	// Other frames never wait, so that a stalled peer holds up no reset. One that lets this much gather is given up.
	maxUnsent = 16 << 20
)

var errNotReading = errors.New("the peer asks for HTTP/2 frames but does not read them")

// outbox gathers the frames of all streams, so that those which come together share one system call.
type outbox struct {
	unsent     bytes.Buffer
	hasMessage bool // among them is a part of a request or response
	finished   int  // streams that were closed since the last write began
	writing    bool
	writes     int // that are done

	filled sync.Cond // for Send: there is work
	room   sync.Cond // for everybody else: a write is done, a window has grown or a stream has failed
}

// queued follows each frame that is put into the outbox.
func (c *Conn) queued(err error) {
	if err == nil && c.unsent.Len() > maxUnsent {
		err = errNotReading
	}
	if err != nil {
		c.end(err)
	}
	c.filled.Signal()
}

// Send writes frames until the connection has ended and none is left.
func (c *Conn) Send() {
	var batch bytes.Buffer
	for c.awaitWork() {
		runtime.Gosched() // other streams that are ready add their frames first
		finished := c.takeBatch(&batch)
		if batch.Len() > 0 {
			_, _ = batch.WriteTo(c.target) // Receive meets the failure too, after it has read what the peer last said
		}
		batch.Reset()
		if finished > 0 {
			c.hooks.Finished(finished)
		}
		c.noteWritten()
	}
}

func (c *Conn) awaitWork() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.unsent.Len() == 0 && c.finished == 0 {
		if c.err != nil {
			return false
		}
		c.filled.Wait()
	}
	return true
}

func (c *Conn) takeBatch(empty *bytes.Buffer) (finished int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.hasMessage {
		c.lastSent = time.Now()
	}
	*empty, c.unsent = c.unsent, *empty
	finished = c.finished
	c.finished, c.hasMessage, c.writing = 0, false, true
	return finished
}

func (c *Conn) noteWritten() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.writing = false
	c.writes++
	c.room.Broadcast()
}

// Drain returns once the frames so far have been written, or have failed to be.
func (c *Conn) Drain() {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := c.writes
	if c.writing {
		last++
	}
	if c.unsent.Len() > 0 {
		last++
	}
	for c.writes < last {
		c.room.Wait()
	}
}
