package mysql

import (
	"slices"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// The commands that the proxy looks into.
const (
	comQuit            = 0x01
	comQuery           = 0x03
	comPing            = 0x0e
	comChangeUser      = 0x11
	comPrepare         = 0x16
	comExecute         = 0x17
	comSendLongData    = 0x18
	comClose           = 0x19
	comResetStatement  = 0x1a
	comResetConnection = 0x1f
	comBulkExecute     = 0xfa
)

// replyForm is the way in which the server answers a command.
type replyForm int

const (
	noReply replyForm = iota
	onePacket
	results
	rowsOnly
	preparedReply
	loginReply
)

// commands are all that a client sends, except a replica's. Those with a shape carry no statement.
var commands = map[byte]struct {
	reply replyForm
	shape string
	role  wire.Role
}{
	comQuit:            {reply: noReply},
	comSendLongData:    {reply: noReply},
	comClose:           {reply: noReply},
	comQuery:           {reply: results},
	comExecute:         {reply: results},
	comBulkExecute:     {reply: results},
	comPrepare:         {preparedReply, "prepare", wire.Housekeeping},
	comChangeUser:      {loginReply, "change user", wire.Login},
	comPing:            {onePacket, "ping", wire.Housekeeping},
	comResetStatement:  {onePacket, "reset statement", wire.Housekeeping},
	comResetConnection: {onePacket, "reset connection", wire.Housekeeping},
	0x02:               {onePacket, "use database", wire.Housekeeping},
	0x04:               {rowsOnly, "list fields", wire.Housekeeping},
	0x07:               {onePacket, "refresh", wire.Housekeeping},
	0x08:               {onePacket, "shut down", wire.Housekeeping},
	0x09:               {onePacket, "statistics", wire.Housekeeping},
	0x0a:               {results, "list processes", wire.Housekeeping},
	0x0c:               {onePacket, "kill", wire.Housekeeping},
	0x0d:               {onePacket, "debug", wire.Housekeeping},
	0x1b:               {onePacket, "set option", wire.Housekeeping},
	0x1c:               {rowsOnly, "fetch", wire.Read},
}

// longestHead is how much of a command is held in memory. The rest of a larger one streams.
const longestHead = 256 << 10

// command is the beginning of a caller's packet, which has left the pipe.
type command struct {
	head []byte
	// unread is what remains of its first frame, and continues tells that more frames follow.
	unread    int
	continues bool
}

func (c *command) read(pipe *wire.Pipe, f frame) error {
	if cap(c.head) > wire.PipeSize {
		c.head = nil // an idle connection should not keep a large buffer
	}
	size := min(f.length, longestHead)
	*c = command{head: slices.Grow(c.head[:0], size), unread: f.length - size, continues: f.length == fullFrame}
	_, _ = pipe.Discard(headerSize) // it was peeked
	return pipe.Skip(size, func(piece []byte) { c.head = append(c.head, piece...) })
}

func (c *command) isWhole() bool { return c.unread == 0 }

func (c *command) pass(pipe *wire.Pipe, see func([]byte)) error {
	if _, err := pipe.Write(frame{length: len(c.head) + c.unread}.header()); err != nil {
		return err
	}
	if _, err := pipe.Write(c.head); err != nil {
		return err
	}
	_, err := c.moveRest(pipe, pipe.Pass, see)
	return err
}

// moveRest returns the number of the command's last frame.
func (c *command) moveRest(pipe *wire.Pipe, move mover, see func([]byte)) (sequence byte, err error) {
	if err := move(c.unread, see); err != nil || !c.continues {
		return 0, err
	}
	return movePacket(pipe, move, see)
}
