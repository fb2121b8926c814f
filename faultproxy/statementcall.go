package faultproxy

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// statementCall is one call of a conversation. It implements [wire.Call].
type statementCall struct {
	conversation *conversation
	call         liveCall
	statement    Statement
	digest       digest

	request, reply flow
	slowed         []*step
	watching       bool // for a hang-up, while the request waits
	detached       bool
	injected       bool
	answered       bool

	cancelOnce sync.Once
	cancelled  chan struct{} // nil unless the call is slowed
}

func (c *conversation) Begin(request *wire.Request) wire.Call {
	s := c.session
	x := &statementCall{conversation: c, statement: Statement{
		Command: request.Command, Shape: request.Shape, Key: request.Key, Role: string(request.Role),
		Transaction: request.Transaction, request: request,
	}}
	x.digest.markers.Prefix, x.digest.keep = s.proxy.marker, s.proxy.config.KeepContent
	x.call.Call = Call{Conn: s.id, Protocol: Protocol(c.protocol.Name), Statement: &x.statement, Start: c.caller.readAt()}
	x.request = flow{ctx: s.ctx, session: s, call: &x.call, sink: requestSink{x}, ready: x.call.Start}

	c.mu.Lock()
	x.call.Reused, c.used = c.used, true
	c.open[x] = struct{}{}
	c.mu.Unlock()
	s.countExchanges(1)
	if s.proxy.config.Scope.Covers(&x.call.Call) {
		s.proxy.calls.begin(&x.call)
	}
	return x
}

func (x *statementCall) Content(data []byte) {
	x.call.bytesUp.Add(int64(len(data)))
	x.digest.add(data, true)
}

func (x *statementCall) Comment(data []byte) { x.digest.scan(data) }

func (x *statementCall) Faulted() bool { return x.request.mayStrike(AtRequest) }

// mayStrike reports whether a fault that is placed there picks the call. Like strike, it draws no further than a
// fault that ends the call.
func (f *flow) mayStrike(at Placement) bool {
	picked := false
	for _, s := range f.refresh() {
		if s.effect.strike != nil && s.fault.placement() == at && f.picks(s) {
			picked = true
			if s.effect == &errorEffect || s.effect == &dropEffect {
				break
			}
		}
	}
	return picked
}

func (x *statementCall) BeforeRequest() (*wire.Error, error) {
	if x.Faulted() {
		x.call.update(x.digest.record)
	}
	err := x.request.strike(AtRequest)
	x.stopWatching()
	if fault, ok := errors.AsType[injected](err); ok {
		x.injected = true
		return new(fault.forDatabase()), nil
	}
	if err == nil && !x.Slowed() {
		x.noteForwarded()
	}
	return nil, err
}

func (x *statementCall) Detach() { x.detached = true }

func (x *statementCall) noteForwarded() {
	x.call.update(func(c *Call) { c.Forwarded = time.Now() })
}

func (x *statementCall) Slowed() bool { return len(x.slowed) > 0 }

func (x *statementCall) Slow(timeout time.Duration) (interrupted bool, err error) {
	session := x.conversation.session.ctx
	ctx, interrupt := context.WithCancel(session)
	defer interrupt()
	if timeout > 0 {
		defer time.AfterFunc(timeout, interrupt).Stop()
	}
	go func() {
		select {
		case <-x.cancelled:
			interrupt()
		case <-ctx.Done():
		}
	}()
	x.request.ctx = ctx
	for i := 0; i < len(x.slowed) && err == nil; i++ {
		err = x.request.delay(x.slowed[i], x.slowed[i].fault.Slow)
	}
	x.stopWatching()
	if err != nil && session.Err() == nil {
		return true, nil
	}
	if err == nil && !x.injected {
		x.noteForwarded()
	}
	return false, err
}

// Cancel ends the record only if a fault holds the call. Otherwise the server's answer tells whether it was in time.
func (x *statementCall) Cancel() {
	x.call.endIfHeld(endHungUp)
	x.cancelOnce.Do(func() { close(x.cancelled) })
}

// requestSink stands for the upstream while a fault acts on a request. No bytes pass it.
type requestSink struct{ *statementCall }

func (requestSink) send([]byte) error { return nil }

func (x requestSink) slowDown(s *step) bool {
	if x.conversation.protocol.TimesStatements {
		x.slowed = append(x.slowed, s)
		x.cancelled = make(chan struct{})
	}
	return x.conversation.protocol.TimesStatements
}

func (x requestSink) stalling() {
	c := x.conversation
	if x.detached || x.watching {
		return
	}
	x.watching = true
	c.watchCaller(0)
	c.watcher.stalling()
}

func (x *statementCall) stopWatching() {
	if x.watching {
		x.watching = false
		x.conversation.watcher.finish()
	}
}

// replySink is the caller.
type replySink struct{ caller *peer }

func (s replySink) send(piece []byte) error {
	_, err := s.caller.Write(piece)
	return err
}

func (replySink) stalling() {}

func (x *statementCall) Replying() error {
	c := x.conversation
	if len(c.session.faults().faults) == 0 || c.replying == x {
		return nil
	}
	// What belongs to earlier calls must not meet this one's faults.
	err := c.replies.Flush()
	x.reply = flow{ctx: c.session.ctx, session: c.session, call: &x.call, sink: replySink{&c.caller}}
	c.replying = x
	return err
}

// deliver sends a part of the reply through the faults.
func (x *statementCall) deliver(data []byte) error {
	x.reply.ready = x.conversation.upstream.readAt()
	if !x.answered && !x.injected {
		x.answered = true
		x.call.update(x.digest.record)
		if err := x.reply.strike(AtResponse); err != nil {
			return err
		}
	}
	x.call.bytesDown.Add(int64(len(data)))
	return x.reply.write(data)
}

func (x *statementCall) Failed(result wire.Result) { x.noteAnswer(result) }

func (x *statementCall) noteAnswer(result wire.Result) (answered time.Time) {
	answered = x.conversation.upstream.readAt()
	if !x.injected {
		x.call.update(func(call *Call) {
			call.Answered, call.UpstreamStatus, call.Effect = answered, result.Status, string(result.Effect)
		})
	}
	return answered
}

func (x *statementCall) End(result wire.Result) error {
	c := x.conversation
	answered := x.noteAnswer(result)
	if c.replying == x {
		err := c.replies.Flush()
		c.replying = nil
		if err != nil {
			return err
		}
		answered = time.Now()
	}
	x.call.update(func(call *Call) { call.Responded, call.Status, call.ErrorCode = answered, result.Status, result.Code })
	if result.GaveUp {
		x.close(endHungUp)
	} else {
		x.close(endCompleted)
	}

	c.mu.Lock()
	delete(c.open, x)
	c.mu.Unlock()
	end := c.session.finishExchanges(1)
	if end != nil {
		_ = c.replies.Flush() // the connection ends either way
		return end
	}
	return nil
}

func (x *statementCall) close(how *ending) {
	x.call.update(func(call *Call) {
		x.digest.record(call)
		if call.Forwarded.IsZero() {
			call.Effect = string(wire.NoEffect)
		}
	})
	x.call.end(how)
}
