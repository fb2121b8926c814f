package postgres

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/chaos/chaos/faultproxy/internal/sqltext"
	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// missingName is a column and a portal that do not exist. The server's log shows it as the cause of the error.
const missingName = "error injected by chaos"

// sabotage is an error that the server has yet to be made to raise.
type sabotage struct {
	statement int // the index, in the batch, of the one that fails
	commit    bool
}

func (s *sabotage) isDueAt(m *message) bool {
	return m.endsCall() || m.kind == execute && (m.statement >= s.statement || m.statement < 0)
}

func (r *requestReader) applyFaults(c *call) error {
	asked, err := c.BeforeRequest()
	if err != nil || asked == nil && !c.Slowed() {
		return err
	}
	index, victim := r.batch.victim(asked)
	if c.Slowed() {
		if c.injected, err = r.slowDown(c, index, victim); err != nil {
			return err
		}
	}
	if c.injected == nil && asked != nil {
		c.injected = wordError(asked, victim)
	}
	switch {
	case c.injected == nil:
	case c.injected.fatal:
		return r.abandon(c)
	default:
		r.sabotage = &sabotage{statement: index, commit: victim.Boundary == sqltext.Commits}
	}
	return nil
}

// victim picks the first statement that the error could befall. A BEGIN before it must still run.
func (b *batch) victim(asked *wire.Error) (int, *sqltext.Statement) {
	if len(b.statements) == 0 {
		return 0, &sqltext.Statement{}
	}
	i := max(0, slices.IndexFunc(b.statements, func(s sqltext.Statement) bool {
		if asked != nil && asked.Name == readOnly {
			return s.NeedsPrimary
		}
		return s.Role != wire.Housekeeping
	}))
	return i, &b.statements[i]
}

// provokeError sends what makes the server fail, in place of m or else before it. A statement is parsed and bound
// as usual, since real errors come later than that, and drivers remember what they have prepared.
func (r *requestReader) provokeError(c *call, m *message) (replaced bool, err error) {
	s := r.sabotage
	r.sabotage = nil
	if m.kind == query || m.kind == functionCall {
		var statements []string
		before := s.statement - (len(r.batch.statements) - len(m.text.Statements))
		for _, statement := range m.text.Statements[:max(0, min(before, len(m.text.Statements)))] {
			statements = append(statements, statement.Text)
		}
		if s.commit {
			statements = append(statements, "ROLLBACK") // a COMMIT that fails still ends its transaction
		}
		statements = append(statements, `SELECT "`+missingName+`"`)
		r.expect(awaited{kind: query, call: c, hidesRollback: s.commit})
		return true, cmp.Or(r.move(r.pipe.Skip, c, m), send(r.pipe, query, strings.Join(statements, "; ")+"\x00"))
	}
	if s.commit {
		err = r.runUnseen("ROLLBACK", nil)
	}
	// The server skips all that follows, up to the Sync.
	return false, cmp.Or(err, r.executeMissingPortal(c, m.kind == flush))
}

func (r *requestReader) executeMissingPortal(c *call, last bool) error {
	r.expect(awaited{kind: execute, call: c, last: last})
	return send(r.pipe, execute, missingName+"\x00"+uint32Bytes(0))
}

// abandon lets the server see no more of the session. What it sends here only brings the reader of replies to this
// call, after those before it.
func (r *requestReader) abandon(c *call) error {
	err := r.executeMissingPortal(c, false)
	r.expect(awaited{kind: syncPoint, call: c})
	if err = cmp.Or(err, send(r.pipe, syncPoint, "")); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, r.pipe.Reader)
	return cmp.Or(err, io.EOF)
}

// runUnseen runs a statement under a name of its own, since a simple query would drop the caller's unnamed one.
func (r *requestReader) runUnseen(statement string, q *question) error {
	const name, none = "chaos proxy\x00", "\x00\x00"
	for _, m := range []struct {
		kind byte
		body string
	}{
		{parse, name + statement + "\x00" + none},
		{bind, name + name + none + none + none},
		{execute, name + uint32Bytes(0)},
		{closeObject, "P" + name},
		{closeObject, "S" + name},
	} {
		r.expect(awaited{kind: m.kind, own: true, question: q})
		if err := send(r.pipe, m.kind, m.body); err != nil {
			return err
		}
	}
	return nil
}
