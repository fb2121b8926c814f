package postgres

import (
	"cmp"
	"hash/crc32"
	"slices"

	"github.com/chaos/chaos/faultproxy/internal/sqltext"
	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// requestReader carries what the caller sends after its startup message.
type requestReader struct {
	*session
	pipe        *wire.Pipe
	batch       batch
	prepared    preparedStatements
	transaction transaction

	portal     []byte // of the latest Bind
	unexecuted bool   // no Execute has followed that Bind, and its call goes on
	unsynced   bool   // extended messages have passed since the latest Sync

	open       *call    // one whose last message has yet to come
	openShapes []string // of its statements
	latest     *call    // the one that COPY data belongs to
	sabotage   *sabotage
}

func (r *requestReader) run() error {
	for {
		kind, size, err := peekHeader(r.pipe, 0)
		switch {
		case err != nil:
		case r.repliesUnread.Load():
			err = errUnreadable // nothing would end its call
		case isRequest(kind):
			err = r.carryBatch()
		case kind == copyData && r.latest != nil:
			r.open = nil
			// Only the data counts, since a second attempt may split it otherwise.
			if err = r.pipe.Pass(headerSize, nil); err == nil {
				err = r.pipe.Pass(size-headerSize, r.latest.Content)
			}
		case kind == copyData, kind == copyDone, kind == copyFail, kind == password, kind == terminate:
			r.open = nil
			err = r.pipe.Pass(size, nil)
		default:
			err = errUnreadable
		}
		if err != nil {
			return err
		}
	}
}

func (r *requestReader) carryBatch() error {
	if err := r.gather(); err != nil {
		return err
	}
	b, c := &r.batch, r.open
	begins := r.beginsCall()
	if begins {
		c = r.begin()
	} else {
		r.transaction.place(&wire.Request{}, b.statements)
	}
	if c != nil {
		data, _ := r.pipe.Peek(b.size) // gather has seen them
		b.show(c, data)
	}
	if begins {
		if err := r.applyFaults(c); err != nil {
			return err
		}
	}
	r.open = c
	if b.last().endsCall() {
		r.open, r.unexecuted = nil, false
	} else if begins {
		r.openShapes = r.openShapes[:0]
		for i := range b.statements {
			r.openShapes = append(r.openShapes, b.statements[i].Shape)
		}
	}
	return r.forward(c)
}

// beginsCall lets a call go on through a pipeline of any length, until a statement comes that it has not had. That
// one must be a call of its own, or no fault could pick it and no check would hear of it.
func (r *requestReader) beginsCall() bool {
	b := &r.batch
	if r.open == nil {
		return slices.ContainsFunc(b.messages, func(m message) bool { return m.kind != syncPoint && m.kind != flush })
	}
	return r.sabotage == nil && slices.ContainsFunc(b.statements, func(s sqltext.Statement) bool {
		return s.Boundary != 0 || !slices.Contains(r.openShapes, s.Shape)
	})
}

func (r *requestReader) begin() *call {
	if _, isBehind := r.awaited.Front(); !isBehind && !r.unsynced {
		status := r.status.Load()
		r.transaction.setOpen(status == 'T' || status == 'E')
	}
	request := r.batch.describe()
	r.transaction.place(request, r.batch.statements)
	r.latest = newCall(r.conn, request, &r.batch)
	return r.latest
}

func (r *requestReader) forward(c *call) error {
	messages := r.batch.messages
	for i := range messages {
		m := &messages[i]
		if r.sabotage != nil && r.sabotage.isDueAt(m) {
			replaced, err := r.provokeError(c, m)
			if err != nil {
				return err
			}
			if replaced {
				continue
			}
		}
		if m.kind != flush {
			last := i == len(messages)-2 && messages[i+1].kind == flush && r.sabotage == nil
			r.expect(awaited{kind: m.kind, call: c, last: last})
		}
		if err := r.move(r.pipe.Pass, c, m); err != nil {
			return err
		}
	}
	return nil
}

func (r *requestReader) expect(a awaited) {
	r.unsynced = !a.endsWithReady()
	r.awaited.Push(a)
}

// move passes or skips a message, and shows the call the part that was too long to look at before.
func (r *requestReader) move(move func(int, func([]byte)) error, c *call, m *message) error {
	if m.size <= wire.PipeSize || m.text == nil {
		return move(m.size, nil)
	}
	see := c.Content
	if m.kind == parse {
		see = func(piece []byte) {
			m.text.tail = crc32.Update(m.text.tail, crc32.IEEETable, piece)
			c.Comment(piece)
		}
	}
	return cmp.Or(move(wire.PipeSize, nil), move(m.size-wire.PipeSize, see))
}
