package mysql

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/chaos/chaos/faultproxy/internal/sqltext"
	"github.com/chaos/chaos/faultproxy/internal/wire"
)

var errShutDown = errors.New("the connection ended with an injected shutdown")

func (s *session) readReplies() error {
	pipe := s.conn.Replies()
	for {
		if _, err := pipe.Peek(1); err != nil {
			return err
		}
		var err error
		switch x := s.sent.Swap(nil); {
		case x != nil:
			err = s.answer(x)
		case s.opaque.Load():
			err = pipe.PassRest()
		default: // such as the error with which the server closes an idle connection
			err = s.conn.BeforePush()
			if err == nil {
				_, err = movePacket(pipe, pipe.Pass, nil)
			}
		}
		if errors.Is(err, wire.ErrUnreadable) {
			// The other direction would wait for its turn for ever.
			s.opaque.Store(true)
			s.endTurn()
		}
		if err != nil {
			return err
		}
	}
}

// answer carries the reply to a command, and ends its turn.
func (s *session) answer(x *exchange) error {
	pipe := s.conn.Replies()
	r := reply{session: s, pipe: pipe, move: pipe.Pass, keepsValue: x.call == nil}
	if x.call == nil || x.injected != nil {
		r.move = pipe.Skip
	}
	if x.call != nil {
		if err := x.call.Replying(); err != nil {
			return err
		}
	}
	if err := r.read(x.reply); err != nil {
		return err
	}
	if x.call == nil {
		x.value = r.value
		s.endTurn()
		return nil
	}

	result := r.result(x)
	if x.injected != nil {
		result, r.code = x.injected.result(), x.injected.code
		if _, err := pipe.Write(packet(x.sequence, x.injected.payload())); err != nil {
			return err
		}
	}
	s.follow(x, &r)
	if err := x.call.End(result); err != nil {
		return err
	}
	if x.injected != nil && r.code == shuttingDown {
		return cmp.Or(pipe.Flush(), errShutDown)
	}
	s.endTurn()
	return nil
}

// follow brings the session up to date with a reply.
func (s *session) follow(x *exchange, r *reply) {
	switch {
	case x.command == comPrepare:
		delete(s.prepared, latestPrepared)
		if r.code == 0 {
			statement := &prepared{query: x.query, parameters: r.parameters}
			s.prepared[r.preparedID], s.prepared[latestPrepared] = statement, statement
		}
	case r.code == 0 && (x.command == comResetConnection || x.command == comChangeUser):
		clear(s.prepared)
	}
	switch r.code {
	case deadlock:
		s.status &^= inTransaction
		s.transaction.open = false
	case 0:
		s.transaction.follow(x.request, s.status.has(inTransaction) || !r.sawStatus && s.transaction.open)
	}
}

func (r *reply) result(x *exchange) wire.Result {
	result := wire.Result{Status: http.StatusOK}
	if r.code != 0 {
		result = failure(r.code)
	}
	if role := x.request.Role; role == wire.Write || role == wire.IdempotentWrite || role == wire.Commit {
		result.Effect = r.effect(role, x.query.Statements)
	}
	return result
}

// effect is empty where the reply does not tell, as for a stored procedure, which may write and then fail.
func (r *reply) effect(role wire.Role, statements []sqltext.Statement) wire.Effect {
	counted, upserts := len(statements) > 0, false
	for _, s := range statements {
		counted = counted && (s.Counted || s.Role == wire.Housekeeping || s.Role == wire.Commit)
		upserts = upserts || s.Upsert
	}
	switch {
	case r.code != 0 && (role == wire.Commit || counted && len(statements) == 1):
		return wire.NoEffect
	case r.code != 0:
		return ""
	case role == wire.Commit:
		return wire.Applied
	case !counted:
		return ""
	case r.affected == 0:
		return wire.NoEffect
	case !upserts:
		return wire.Applied
	// An upsert of one row counts 1 if it added the row and 2 if it found it. With foundRows, it also counts 1 for
	// a row that it found and left as it was.
	case r.severalRows || len(statements) > 1 || r.affected == 1 && r.has(foundRows):
		return ""
	case r.affected == 1:
		return wire.Applied
	}
	return wire.NoEffect
}
