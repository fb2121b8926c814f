package redis

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

var errNotRESP = fmt.Errorf("%w, as it is not in Redis's protocol", wire.ErrUnreadable)

const crlf = "\r\n"

// peekLine returns the line that begins at an offset in the pipe's buffer, with its ending.
func peekLine(pipe *wire.Pipe, offset int) ([]byte, error) {
	for size := max(pipe.Buffered(), offset+1); ; size = pipe.Buffered() + 1 {
		if _, err := pipe.Peek(size); errors.Is(err, bufio.ErrBufferFull) {
			return nil, errNotRESP
		} else if err != nil {
			return nil, err
		}
		buffered, _ := pipe.Peek(pipe.Buffered())
		if end := bytes.IndexByte(buffered[offset:], '\n'); end >= 0 {
			return buffered[offset : offset+end+1], nil
		}
	}
}

// lengthIn reads the number of a line such as "$5\r\n". It is -1 for a null.
func lengthIn(line []byte) (int, error) {
	digits, ended := bytes.CutSuffix(line[1:], []byte(crlf))
	length, err := strconv.Atoi(string(digits))
	if !ended || err != nil || length < -1 || length > math.MaxInt32-len(crlf) {
		return 0, errNotRESP
	}
	return length, nil
}

// peekHeader reads the line that begins an array or a string of that type, and leaves it in the pipe.
func peekHeader(pipe *wire.Pipe, kind byte) (line []byte, length int, err error) {
	line, err = peekLine(pipe, 0)
	if err != nil {
		return nil, 0, err
	}
	length, err = lengthIn(line)
	if err != nil || line[0] != kind || length < 0 {
		return nil, 0, errNotRESP
	}
	return line, length, nil
}

// outline is what is kept of a reply while it passes.
type outline struct {
	null    bool
	empty   bool   // a list of nothing
	failure string // the beginning of an error's text
	// lastNumber is the last integer in it, and isNumber tells that it is nothing else.
	lastNumber int64
	isNumber   bool
}

// errorPrefix is as much of an error as is needed to classify it.
const errorPrefix = 64

// moveValue moves one value of any size and depth, with [wire.Pipe.Pass] or [wire.Pipe.Skip].
func moveValue(pipe *wire.Pipe, move func(int, func([]byte)) error) (outline, error) {
	var seen outline
	for left, top := int64(1), true; left > 0; left-- {
		first, err := pipe.Peek(1)
		if err != nil {
			return seen, err
		}
		kind := first[0]
		var length int
		switch kind {
		case '+', '-', ':', '_', ',', '#', '(':
			err = moveLine(pipe, move, func(text []byte) { seen.noteLine(kind, text, top) })
		case '$', '=', '!':
			length, err = moveHeader(pipe, move)
			if err == nil && length >= 0 {
				err = move(length+len(crlf), nil)
			}
			if top && kind == '!' {
				seen.failure = "ERR"
			}
			seen.null = seen.null || top && length < 0
		case '*', '~', '>', '%', '|':
			length, err = moveHeader(pipe, move)
			left += int64(max(length, 0)) * valuesPerEntry(kind)
			if kind == '|' {
				left++ // attributes come before the value that they describe
			}
			if top {
				seen.null, seen.empty = length < 0, length == 0
			}
		default:
			err = errNotRESP
		}
		if err != nil {
			return seen, err
		}
		top = false
	}
	return seen, nil
}

func valuesPerEntry(kind byte) int64 {
	if kind == '%' || kind == '|' {
		return 2
	}
	return 1
}

func (o *outline) noteLine(kind byte, text []byte, top bool) {
	switch {
	case kind == ':':
		o.lastNumber, _ = strconv.ParseInt(string(text), 10, 64) // it only hints at an effect
		o.isNumber = top
	case kind == '-' && top:
		o.failure = string(text[:min(len(text), errorPrefix)]) + " "
	case kind == '_' && top:
		o.null = true
	}
}

func moveHeader(pipe *wire.Pipe, move func(int, func([]byte)) error) (length int, err error) {
	line, err := peekLine(pipe, 0)
	if err != nil {
		return 0, err
	}
	length, err = lengthIn(line)
	if err != nil {
		return 0, err
	}
	return length, move(len(line), nil)
}

// moveLine moves a line of any length, and shows see its beginning, without the type.
func moveLine(pipe *wire.Pipe, move func(int, func([]byte)) error, see func([]byte)) error {
	for first := true; ; first = false {
		line, err := peekLine(pipe, 0)
		tooLong := errors.Is(err, errNotRESP)
		if tooLong {
			line, err = pipe.Peek(pipe.Buffered())
		}
		if err != nil {
			return err
		}
		if first {
			see(bytes.TrimSuffix(line[1:], []byte(crlf)))
		}
		if err := move(len(line), nil); err != nil || !tooLong {
			return err
		}
	}
}
