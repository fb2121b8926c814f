package postgres

import (
	"sync"
	"sync/atomic"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// session is what the two directions of a connection share.
type session struct {
	conn     wire.Conn
	sessions *registry
	awaited  wire.Queue[awaited]

	// status is that of the latest ReadyForQuery: 'I' outside a transaction, 'T' inside one and 'E' in a failed one.
	status atomic.Uint32
	// backslashes escape in every string while standard_conforming_strings is off.
	backslashes atomic.Bool
	// skipping is set from an error in an extended message to the next Sync, while the server answers nothing.
	skipping atomic.Bool
	// repliesUnread is set once the server has sent something unreadable.
	repliesUnread atomic.Bool

	slowed       atomic.Pointer[call] // the one that a slow fault holds
	question     atomic.Pointer[question]
	repliesEnded chan struct{}
}

func newSession(conn wire.Conn, sessions *registry) *session {
	return &session{conn: conn, sessions: sessions, repliesEnded: make(chan struct{})}
}

// awaited is a message that the server has yet to answer.
type awaited struct {
	kind byte
	call *call // nil for a message that belongs to none, such as a Sync after a Flush
	// last marks the message before a Flush, whose answer ends the call.
	last bool
	// own marks a message of the proxy's, whose answer the caller must not see.
	own      bool
	question *question
	// hidesRollback marks a query in which the proxy has put a ROLLBACK in place of a COMMIT.
	hidesRollback bool
}

// endsWithReady reports whether the answer runs up to a ReadyForQuery.
func (a awaited) endsWithReady() bool {
	return a.kind == query || a.kind == syncPoint || a.kind == functionCall || a.kind == startup
}

func (a awaited) isAnsweredBy(reply byte) bool {
	switch a.kind {
	case parse:
		return reply == parseComplete
	case bind:
		return reply == bindComplete
	case closeObject:
		return reply == closeComplete
	case describe:
		return reply == rowDescription || reply == noData
	case execute:
		return reply == commandComplete || reply == emptyQuery || reply == portalSuspended
	}
	return reply == readyForQuery
}

// registry finds a proxy's sessions by the keys that cancel requests name.
type registry struct{ byKey sync.Map }

// cancel ends the wait of a call that a slow fault holds, and reports whether there was one. A call that another
// fault holds has not reached the server, which could not cancel it either.
func (r *registry) cancel(key []byte) bool {
	s, known := r.byKey.Load(string(key))
	if !known {
		return false
	}
	c := s.(*session).slowed.Load()
	if c != nil {
		c.cancelled.Store(true)
		c.Cancel()
	}
	return c != nil
}
