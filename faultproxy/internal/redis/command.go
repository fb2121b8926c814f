package redis

import (
	"bytes"
	"slices"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

const (
	// longestHead is how much of a command is held in memory. The rest of a larger one streams.
	longestHead = 1 << 20
	// mostArgs is how many arguments are looked at for keys and options.
	mostArgs = 1024
)

// command is one command from a caller, or the head of a large one.
type command struct {
	raw  []byte
	args [][]byte
	// unread is the number of arguments that are still in the pipe.
	unread int
}

// read fills c, reusing its memory. If it fails, raw holds what has left the pipe.
func (c *command) read(pipe *wire.Pipe) error {
	if cap(c.raw) > wire.PipeSize {
		*c = command{} // an idle connection should not keep a large buffer
	}
	c.raw, c.args, c.unread = c.raw[:0], c.args[:0], 0
	first, err := pipe.Peek(1)
	if err != nil {
		return err
	}
	if first[0] != '*' {
		return c.readInline(pipe)
	}
	line, count, err := peekHeader(pipe, '*')
	if err != nil {
		return err
	}
	if err := pipe.Skip(len(line), c.keep); err != nil {
		return err
	}
	for c.unread = count; c.unread > 0; c.unread-- {
		line, length, err := peekHeader(pipe, '$')
		if err != nil {
			return err
		}
		if length > longestHead-len(c.raw) {
			break
		}
		start := len(c.raw) + len(line)
		if err := pipe.Skip(len(line)+length+len(crlf), c.keep); err != nil {
			return err
		}
		if len(c.args) < mostArgs {
			c.args = append(c.args, c.raw[start:start+length])
		}
	}
	if len(c.args) == 0 && c.unread > 0 {
		return errNotRESP
	}
	return nil
}

func (c *command) keep(piece []byte) { c.raw = append(c.raw, piece...) }

// readInline reads a command as people type it, which health checks also do.
func (c *command) readInline(pipe *wire.Pipe) error {
	first, _ := pipe.Peek(1)
	if b := first[0]; b > '~' || b < ' ' && !slices.Contains([]byte("\t\r\n"), b) {
		return errNotRESP // such as a TLS handshake, which has no line ending to wait for
	}
	line, err := peekLine(pipe, 0)
	if err != nil {
		return err
	}
	err = pipe.Skip(len(line), c.keep)
	c.args = bytes.Fields(c.raw)
	return err
}

// moveRest moves the arguments that were too large to keep, with [wire.Pipe.Pass] or [wire.Pipe.Skip].
func (c *command) moveRest(pipe *wire.Pipe, move func(int, func([]byte)) error, see func([]byte)) error {
	for ; c.unread > 0; c.unread-- {
		line, length, err := peekHeader(pipe, '$')
		if err != nil {
			return err
		}
		if err := move(len(line)+length+len(crlf), see); err != nil {
			return err
		}
	}
	return nil
}
