package redis

import (
	"sync/atomic"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

const (
	// mostBacklog bounds the bytes that wait on one connection. Past it the caller is not read, as with a full socket.
	mostBacklog = 32 << 20
	// waitingCost is roughly what a waiting command takes besides its text, most of it for a goroutine.
	waitingCost = 4 << 10
)

// backlog keeps the commands that a fault holds, and those behind them, in order. Clients such as ioredis send the
// commands of all their requests on one connection, so each must be seen as it comes: otherwise a client that keeps
// calling would look like one whose breaker has opened.
type backlog struct {
	conn wire.Conn
	// last is closed once the latest command has been sent on. Only the reading goroutine uses the field.
	last  chan struct{}
	bytes atomic.Int64
}

// add lets the faults act on a call at once, and runs send when it is the call's turn.
func (b *backlog) add(call wire.Call, size int, send func(*wire.Error) error) {
	cost := int64(size + waitingCost)
	waiting := b.bytes.Add(cost)
	if waiting > mostBacklog {
		b.awaitEmpty()
	}
	previous, sent := b.last, make(chan struct{})
	b.last = sent
	faulted := call.Faulted()
	call.Detach()
	b.conn.Go(func() error {
		if !faulted && !b.await(previous) {
			return nil
		}
		fault, err := call.BeforeRequest()
		if !b.await(previous) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := send(fault); err != nil {
			return err
		}
		b.bytes.Add(-cost)
		close(sent)
		return b.conn.Requests().Flush()
	})
}

// await reports false if the connection ends first.
func (b *backlog) await(sent chan struct{}) bool {
	if sent == nil {
		return true
	}
	select {
	case <-sent:
		return true
	case <-b.conn.Done():
		return false
	}
}

func (b *backlog) awaitEmpty() {
	if b.last == nil {
		return
	}
	err := b.conn.Await(b.last)
	if err == nil { // otherwise the connection has ended, which the next read or write tells
		b.last = nil
	}
}

func (b *backlog) isEmpty() bool {
	select {
	case <-b.last:
		b.last = nil
	default:
	}
	return b.last == nil
}
