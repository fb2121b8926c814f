package postgres

import (
	"bytes"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/chaos/chaos/faultproxy/internal/sqltext"
	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// call is a [wire.Call] with what its replies have shown.
type call struct {
	wire.Call
	request *wire.Request
	// uncounted means that it may change something without a row count to show for it, and commitsInside that a
	// part of it may last although it fails.
	uncounted, commitsInside bool
	// cut and assumesCommit are those of its batch and its text.
	cut, assumesCommit bool
	// injected is the error that the caller gets in place of the one that the proxy provokes.
	injected *serverError
	// asksIfReadOnly marks the question by which a driver finds the primary among several hosts.
	asksIfReadOnly bool
	cancelled      atomic.Bool

	// The rest belongs to the reader of replies.
	failure                                              *serverError
	completed, changedRows, committed, rolledBack, ended bool
}

func newCall(conn wire.Conn, request *wire.Request, b *batch) *call {
	c := &call{Call: conn.Begin(request), request: request, cut: b.cut, assumesCommit: b.cut && b.last().text.assumesCommit}
	statements := b.statements
	for i := range statements {
		s := &statements[i]
		c.uncounted = c.uncounted || writes(*s) && !s.Counted
		c.commitsInside = c.commitsInside || s.Command == "CALL" || s.Command == "DO"
	}
	c.asksIfReadOnly = len(statements) == 1 && asksIfReadOnly(&statements[0])
	return c
}

func writes(s sqltext.Statement) bool { return s.Role == wire.Write || s.Role == wire.IdempotentWrite }

// countedCommands are the tags that end in the number of rows changed.
var countedCommands = []string{"INSERT", "UPDATE", "DELETE", "MERGE", "COPY"}

// complete takes the tag of a CommandComplete, such as "INSERT 0 1".
func (c *call) complete(tag []byte) {
	c.completed = true
	command, _, _ := bytes.Cut(tag, []byte(" "))
	switch {
	case slices.Contains(countedCommands, string(command)):
		c.changedRows = c.changedRows || !bytes.HasSuffix(tag, []byte(" 0"))
	case string(command) == "COMMIT":
		c.committed = true
	case string(command) == "ROLLBACK":
		c.rolledBack = true
	}
}

// isMisdescribed reports whether the replies show a commit or a write that the request, being cut, does not tell of.
func (c *call) isMisdescribed() bool {
	switch role := c.request.Role; {
	case !c.cut || role == wire.Commit:
		return false
	case role == wire.Write || role == wire.IdempotentWrite:
		return c.committed && c.request.Transaction > 0
	}
	return c.request.Command != "COPY" && c.changedRows || c.committed && c.request.Transaction > 0
}

// result tells how the call went. ready is false if it ended before a ReadyForQuery, as at a Flush.
func (c *call) result(ready bool) wire.Result {
	result := wire.Result{Status: http.StatusOK}
	if e := c.failure; e != nil {
		result = wire.Result{Status: e.status(), Code: e.code, GaveUp: e.code == queryCanceled}
	}
	if role := c.request.Role; role == wire.Write || role == wire.IdempotentWrite || role == wire.Commit {
		result.Effect = c.effect(ready)
	}
	return result
}

func (c *call) effect(ready bool) wire.Effect {
	const unknown = ""
	inTransaction := c.request.Transaction > 0 && c.request.Role != wire.Commit
	switch {
	case c.request.Role == wire.Commit && c.committed:
		return wire.Applied
	case c.failure != nil && c.failure == c.injected && !c.committed:
		return wire.NoEffect
	case c.failure != nil:
		// A server that is going down, or a pooler that lost it, may have committed first.
		mayHaveCommitted := c.committed || c.commitsInside || c.failure.fatal || c.failure.code[:2] == "08"
		if mayHaveCommitted && !inTransaction {
			return unknown
		}
		return wire.NoEffect
	case c.rolledBack && c.request.Role == wire.Commit:
		return wire.NoEffect
	case c.rolledBack, !c.completed, c.request.Role == wire.Commit, c.assumesCommit && !c.committed:
		return unknown
	case !c.changedRows && !c.uncounted:
		return wire.NoEffect
	case c.changedRows && (ready || inTransaction || c.committed):
		return wire.Applied
	}
	return unknown // or it depends on a Sync that has yet to come
}
