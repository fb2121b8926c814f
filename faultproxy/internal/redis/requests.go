package redis

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// The server gets one of these in place of a command that is to fail, so that the error keeps its place among the
// replies and the session ends up as it would.
const (
	harmless = "*1\r\n$4\r\nPING\r\n"
	// malformed lacks an argument, which dooms an open transaction as any refused command does.
	malformed = "*1\r\n$3\r\nGET\r\n"
	discard   = "*1\r\n$7\r\nDISCARD\r\n"
)

// requestSide reads a caller's commands and sends them on.
type requestSide struct {
	*session
	pipe    *wire.Pipe
	backlog backlog

	transaction transaction
}

func newRequestSide(s *session) *requestSide {
	return &requestSide{session: s, pipe: s.conn.Requests(), backlog: backlog{conn: s.conn}}
}

func (r *requestSide) run() error {
	var c command
	for {
		err := c.read(r.pipe)
		if err == nil {
			err = refuseUnpaired(c.args)
		}
		switch {
		case errors.Is(err, wire.ErrUnreadable):
			return r.giveUp(c.raw, err)
		case err == nil && len(c.args) == 0: // the server does not answer an empty command
			err = r.passUnanswered(c.raw)
		case err == nil:
			err = r.handle(&c)
		}
		if err != nil {
			return err
		}
	}
}

// refuseUnpaired finds the commands after which a reply no longer follows each command.
func refuseUnpaired(args [][]byte) error {
	is := func(i int, word string) bool { return i < len(args) && bytes.EqualFold(args[i], []byte(word)) }
	switch {
	case is(0, "CLIENT") && is(1, "REPLY") && !is(2, "ON"):
		return fmt.Errorf("%w after a client had turned replies off with CLIENT REPLY", wire.ErrUnreadable)
	case is(0, "SYNC") || is(0, "PSYNC"):
		return fmt.Errorf("%w after a replica had begun to copy the server", wire.ErrUnreadable)
	}
	return nil
}

// giveUp sends on what was taken from the pipe, before the rest passes unread.
func (r *requestSide) giveUp(taken []byte, reason error) error {
	r.backlog.awaitEmpty()
	r.opaque.Store(true)
	return cmp.Or(r.passUnanswered(taken), reason)
}

func (r *requestSide) passUnanswered(taken []byte) error {
	r.backlog.awaitEmpty()
	_, err := r.pipe.Write(taken)
	return err
}

func (r *requestSide) handle(c *command) error {
	request, spec := describe(c.args, c.unread)
	r.transaction.place(request)
	next := pending{call: r.conn.Begin(request), name: request.Command, spec: spec}
	if request.Works() { // even the hash of a password is not kept
		next.call.Content(c.raw)
	}
	if c.unread == 0 && (next.call.Faulted() || !r.backlog.isEmpty()) {
		whole := &command{raw: bytes.Clone(c.raw)}
		r.backlog.add(next.call, len(whole.raw), func(fault *wire.Error) error { return r.send(whole, next, request.Transaction, fault) })
		return nil
	}
	r.backlog.awaitEmpty()
	fault, err := next.call.BeforeRequest()
	if err == nil {
		err = r.send(c, next, request.Transaction, fault)
	}
	if errors.Is(err, wire.ErrUnreadable) {
		r.opaque.Store(true)
	}
	return err
}

// send passes a command on, or else what stands for it.
func (r *requestSide) send(c *command, next pending, transaction uint32, fault *wire.Error) error {
	sent, move := c.raw, r.pipe.Pass
	if fault != nil {
		var standIn string
		standIn, next.injected = fail(next.name, transaction, messageOf(fault))
		sent, move = []byte(standIn), r.pipe.Skip
	}
	r.pending.Push(next)
	if _, err := r.pipe.Write(sent); err != nil || c.unread == 0 {
		return err
	}
	return c.moveRest(r.pipe, move, next.call.Content)
}

// fail returns what the server is sent and what the caller is told, for a command that is to fail.
func fail(name string, transaction uint32, message string) (standIn, told string) {
	switch {
	case transaction == 0:
		return harmless, message
	case name == "EXEC":
		return discard, "EXECABORT Transaction discarded because of: " + message
	}
	return malformed, message
}
