package mysql

import (
	"cmp"
	"fmt"

	"github.com/chaos/chaos/faultproxy/internal/sqltext"
	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// exchange is a command that awaits its reply.
type exchange struct {
	// call is nil for a question of the proxy's own, whose answer goes to value.
	call  wire.Call
	value []byte

	command byte
	reply   replyForm
	request *wire.Request
	query   sqltext.Query
	// injected takes the place of the server's reply, as packet number sequence.
	injected *serverError
	sequence byte
}

func (s *session) readRequests() error {
	pipe := s.conn.Requests()
	var c command
	for {
		f, first, err := peekPacket(pipe, 1)
		switch {
		case err != nil:
		case s.uploading.Load():
			s.uploading.Store(f.length > 0)
			_, err = movePacket(pipe, pipe.Pass, nil)
		case f.sequence != 0: // a part of a login
			err = passShifted(pipe, f, s.sequenceShift.Load())
		case len(first) == 0 || !isKnown(first[0]):
			err = s.giveUp()
		default:
			err = s.takeTurn()
			if err == nil {
				err = c.read(pipe, f)
			}
			if err == nil {
				err = s.handle(&c)
			}
		}
		if err != nil {
			return err
		}
	}
}

func isKnown(command byte) bool {
	_, known := commands[command]
	return known
}

func (s *session) giveUp() error {
	err := s.takeTurn()
	s.opaque.Store(true)
	return cmp.Or(err, fmt.Errorf("%w, as it is a MySQL command that clients do not send, such as a replica's", wire.ErrUnreadable))
}

// handle holds the turn, and hands it to the other direction with the command.
func (s *session) handle(c *command) error {
	x := &exchange{command: c.head[0], reply: commands[c.head[0]].reply}
	if x.reply == noReply {
		defer s.endTurn()
		s.noteUnanswered(c)
		return c.pass(s.conn.Requests(), nil)
	}
	statement, execution := s.begin(x, c)
	fault, err := x.call.BeforeRequest()
	if err != nil {
		return err
	}
	if fault != nil {
		x.injected = new(s.errorFor(fault))
	}
	if x.call.Slowed() {
		if err := s.slowDown(x); err != nil {
			return err
		}
	}
	if x.injected != nil {
		if statement != nil {
			statement.withhold(execution)
		}
		return s.fail(x, c)
	}
	if statement != nil {
		statement.restoreTypes(c, execution)
	}
	s.server.cancelKilled(x.query)
	s.sent.Store(x)
	if !x.request.Works() {
		return c.pass(s.conn.Requests(), nil)
	}
	return c.pass(s.conn.Requests(), x.call.Content)
}

func (s *session) noteUnanswered(c *command) {
	const beforeData = 7
	read := fields{rest: c.head[1:]}
	id := uint32(read.integer(4))
	switch statement := s.prepared[id]; {
	case c.head[0] == comClose:
		delete(s.prepared, id)
	case c.head[0] == comSendLongData && statement != nil && len(statement.longData) < longestHead:
		statement.longData = append(statement.longData, c.head[min(beforeData, len(c.head)):]...)
	}
}

// begin starts the call of a command, and returns the prepared statement that it executes, if any.
func (s *session) begin(x *exchange, c *command) (statement *prepared, e execution) {
	var attributes []byte
	switch x.command {
	case comQuery:
		var text []byte
		attributes, text = s.splitAttributes(c.head[1:])
		x.query = s.parse(text, c.isWhole())
		x.request = sqltext.Describe(x.query.Statements)
	case comExecute, comBulkExecute:
		x.request = &wire.Request{Command: "EXECUTE", Shape: "EXECUTE", Role: wire.Write}
		statement = s.preparedBy(c)
		if statement != nil {
			x.query, e = statement.query, s.readExecution(c, statement)
			x.request = sqltext.Describe(x.query.Statements)
		}
	case comPrepare:
		// Its text is left out of the request, or a match would hit this in place of the execution.
		x.query = s.parse(c.head[1:], c.isWhole())
		fallthrough
	default:
		x.request = &wire.Request{Shape: commands[x.command].shape, Role: commands[x.command].role}
	}
	if x.command == comPrepare {
		s.transaction.place(x.request, nil, s.status)
	} else {
		s.transaction.place(x.request, x.query.Statements, s.status)
	}

	x.call = s.conn.Begin(x.request)
	x.call.Comment([]byte(x.query.Comments))
	x.call.Comment(attributes)
	if x.request.Works() { // even the hash of a password is not kept
		x.call.Content([]byte(x.query.Content))
	}
	if statement != nil {
		x.call.Content(e.nulls)
		x.call.Content(e.values)
		x.call.Content(statement.longData)
		statement.longData = nil
	}
	return statement, e
}

func (s *session) parse(text []byte, whole bool) sqltext.Query {
	dialect := sqltext.MySQL
	if s.status.has(noBackslashEscapes) {
		dialect = sqltext.MySQLWithoutBackslash
	}
	if whole {
		return sqltext.Parse(dialect, string(text))
	}
	return sqltext.ParseStart(dialect, string(text))
}

// fail sends the server, in place of the command, one that leaves the session as the injected error would.
func (s *session) fail(x *exchange, c *command) error {
	pipe := s.conn.Requests()
	last, err := c.moveRest(pipe, pipe.Skip, x.call.Content)
	if err != nil {
		return err
	}
	x.sequence = last + 1
	standIn := []byte{comPing}
	if x.command == comExecute && len(c.head) > 4 {
		// A failed execution uses up the long data that was sent for it.
		standIn = append([]byte{comResetStatement}, c.head[1:5]...)
	}
	if x.injected.code == deadlock {
		if _, err := s.ask("ROLLBACK"); err != nil {
			return err
		}
	}
	x.reply = onePacket
	s.sent.Store(x)
	_, err = pipe.Write(packet(0, standIn))
	return err
}

// ask runs a statement that the caller does not hear of, and returns the first value of its result.
func (s *session) ask(text string) (string, error) {
	payload := []byte{comQuery}
	if s.has(queryAttributes) {
		payload = append(payload, 0, 1)
	}
	x := &exchange{command: comQuery, reply: results}
	s.sent.Store(x)
	if _, err := s.conn.Requests().Write(packet(0, append(payload, text...))); err != nil {
		return "", err
	}
	if err := s.takeTurn(); err != nil {
		return "", err
	}
	return string(x.value), nil
}
