package postgres

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// replyReader carries what the server sends, and pairs it with the messages that await an answer.
type replyReader struct {
	*session
	pipe *wire.Pipe
	key  string // for cancel requests

	current   *call        // the one that is being answered
	skippedBy *serverError // why the server is skipping
	copyingIn bool
}

// errSessionOver follows an injected error with which the server would close the connection.
var errSessionOver = errors.New("the session is over")

func (r *replyReader) run() error {
	defer close(r.repliesEnded)
	defer func() { r.sessions.byKey.CompareAndDelete(r.key, r.session) }()
	for {
		kind, size, err := peekHeader(r.pipe, 0)
		if err == nil {
			err = r.carry(kind, size)
		}
		if errors.Is(err, errSessionOver) {
			return r.pipe.Flush()
		}
		if err != nil {
			r.repliesUnread.Store(errors.Is(err, wire.ErrUnreadable))
			return err
		}
	}
}

func (r *replyReader) carry(kind byte, size int) error {
	if err := r.dropSkipped(); err != nil {
		return err
	}
	a, isAwaited := r.awaited.Front()
	isNews := kind == notice || kind == notification || kind == parameterStatus
	var err error
	switch {
	case a.own && !isNews:
		return r.carryOwn(a, kind, size)
	case a.call != nil && !isNews:
		err = r.turnTo(a.call)
	case r.current == nil:
		err = r.conn.BeforePush()
	}
	if err != nil {
		return err
	}
	switch kind {
	case errorResponse:
		return r.carryError(a, isAwaited, size)
	case readyForQuery:
		return r.carryReady(isAwaited, size)
	case copyInResponse:
		r.copyingIn = a.kind == execute
	}
	if err := r.pass(a, kind, size); err != nil || !isAwaited || !a.isAnsweredBy(kind) {
		return err
	}
	r.pop(a)
	if a.last {
		return r.finish(false)
	}
	return nil
}

// pass reads the few messages that tell anything, and changes fewer.
func (r *replyReader) pass(a awaited, kind byte, size int) error {
	c := r.current
	asked := kind == dataRow && c != nil && c.asksIfReadOnly
	if !asked && kind != commandComplete && kind != parameterStatus && kind != backendKey && kind != authentication {
		return r.pipe.Pass(size, nil)
	}
	body, err := peekBody(r.pipe, size)
	if err != nil {
		return err
	}
	first, rest := cutString(body)
	switch {
	case kind == commandComplete && a.hidesRollback && string(first) == "ROLLBACK":
		return r.pipe.Skip(size, nil)
	case kind == commandComplete && c != nil:
		c.complete(first)
	case kind == backendKey && r.key == "":
		r.key = string(body)
		r.sessions.byKey.Store(r.key, r.session)
	case offersChannelBinding(kind, body):
		return replace(r.pipe, size, kind, withoutChannelBinding(body))
	case kind == parameterStatus && string(first) == "standard_conforming_strings":
		r.backslashes.Store(string(rest) == "off\x00")
	case kind == parameterStatus && string(first) == standbyParameter && r.conn.Imposes(readOnly):
		return replace(r.pipe, size, kind, standbyParameter+"\x00on\x00")
	case asked && r.conn.Imposes(readOnly):
		if row, isPrimary := standbyRows[string(body)]; isPrimary {
			return replace(r.pipe, size, kind, row)
		}
	}
	return r.pipe.Pass(size, nil)
}

func (r *replyReader) carryReady(isAwaited bool, size int) error {
	if c := r.current; c != nil && c.injected != nil && c.injected.fatal {
		return r.endSession(c)
	}
	if err := r.noteReady(isAwaited, size); err != nil {
		return err
	}
	return cmp.Or(r.pipe.Pass(size, nil), r.finish(true))
}

// noteReady comes before the message passes, since the caller's next request may follow at once.
func (r *replyReader) noteReady(isAwaited bool, size int) error {
	body, err := peekBody(r.pipe, size)
	if err != nil || len(body) != 1 {
		return cmp.Or(err, errUnreadable)
	}
	r.status.Store(uint32(body[0]))
	r.skipping.Store(false)
	if isAwaited {
		r.awaited.Pop()
	}
	return nil
}

func (r *replyReader) carryError(a awaited, isAwaited bool, size int) error {
	body, err := peekBody(r.pipe, size)
	if err != nil {
		return err
	}
	e, c := readError(body), r.current
	provoked := c != nil && c.injected != nil && bytes.Contains(body, []byte(missingName))
	if provoked {
		e = c.injected
	}
	if provoked && e.fatal {
		return r.endSession(c)
	}
	if c != nil && c.failure == nil {
		c.failure = e
		c.Failed(c.result(false))
	}
	if provoked {
		err = replace(r.pipe, size, errorResponse, e.body())
	} else {
		err = r.pipe.Pass(size, nil)
	}
	switch {
	case err != nil || !isAwaited:
		return err
	case e.fatal || a.kind == startup:
		r.awaited.Pop()
		return r.finish(false)
	case a.endsWithReady():
		return nil
	}
	r.startSkipping(e)
	return r.dropSkipped()
}

func (r *replyReader) endSession(c *call) error {
	c.failure = c.injected
	return cmp.Or(send(r.pipe, errorResponse, c.injected.body()), r.finish(false), errSessionOver)
}

// carryOwn keeps the answers to the proxy's own statements from the caller.
func (r *replyReader) carryOwn(a awaited, kind byte, size int) error {
	body, err := peekBody(r.pipe, size)
	if err != nil {
		return err
	}
	switch {
	case kind == errorResponse:
		e := readError(body)
		if e.fatal || a.question == nil || !a.question.synced {
			return r.carryError(a, true, size)
		}
		r.startSkipping(e)
	case kind == dataRow && a.question != nil && len(body) >= len(rowOf("")):
		a.question.settle(string(body[len(rowOf("")):]))
	case kind == readyForQuery:
		if a.question != nil {
			a.question.settle("")
		}
		err = r.noteReady(true, size)
	case a.isAnsweredBy(kind):
		r.awaited.Pop()
	}
	if err != nil {
		return err
	}
	return r.pipe.Skip(size, nil)
}

func (r *replyReader) startSkipping(e *serverError) {
	r.skippedBy = e
	r.skipping.Store(true)
	if q := r.question.Load(); q != nil && !q.synced {
		q.settle("")
	}
}

// dropSkipped ends the calls that the server passes over on its way to a Sync.
func (r *replyReader) dropSkipped() error {
	for r.skipping.Load() {
		a, ok := r.awaited.Front()
		if !ok {
			return nil
		}
		if a.call != nil {
			if err := r.turnTo(a.call); err != nil {
				return err
			}
			a.call.failure = cmp.Or(a.call.failure, r.skippedBy)
		}
		if a.kind == syncPoint {
			return nil
		}
		r.pop(a)
		if a.last {
			if err := r.finish(false); err != nil {
				return err
			}
		}
	}
	return nil
}

// pop also drops the Sync that followed the Execute of a COPY, which the server ignores while it waits for data.
func (r *replyReader) pop(a awaited) {
	r.awaited.Pop()
	if !r.copyingIn {
		return
	}
	r.copyingIn = false
	if next, ok := r.awaited.Front(); ok && next.kind == syncPoint && next.call == a.call {
		r.awaited.Pop()
	}
}

func (r *replyReader) turnTo(c *call) error {
	if c == r.current || c.ended {
		return nil
	}
	err := r.finish(false)
	r.current = c
	return cmp.Or(err, c.Replying())
}

func (r *replyReader) finish(ready bool) error {
	c := r.current
	if c == nil {
		return nil
	}
	r.current, c.ended = nil, true
	if c.isMisdescribed() {
		r.conn.Unseen("a query had a write or a COMMIT after its first 16 KiB, where the proxy does not read; send its statements one by one")
	}
	return c.End(c.result(ready))
}
