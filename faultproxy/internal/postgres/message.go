package postgres

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// headerSize is that of a message's kind and length.
const headerSize = 5

// The kinds of message that a caller sends.
const (
	startup      = 0 // has no kind on the wire
	query        = 'Q'
	functionCall = 'F'
	parse        = 'P'
	bind         = 'B'
	describe     = 'D'
	execute      = 'E'
	closeObject  = 'C'
	flush        = 'H'
	syncPoint    = 'S'
	copyData     = 'd'
	copyDone     = 'c'
	copyFail     = 'f'
	password     = 'p'
	terminate    = 'X'
)

// The kinds of message from the server that matter here.
const (
	authentication   = 'R'
	negotiateVersion = 'v'
	backendKey       = 'K'
	parameterStatus  = 'S'
	notice           = 'N'
	notification     = 'A'
	parseComplete    = '1'
	bindComplete     = '2'
	closeComplete    = '3'
	rowDescription   = 'T'
	noData           = 'n'
	dataRow          = 'D'
	commandComplete  = 'C'
	emptyQuery       = 'I'
	portalSuspended  = 's'
	copyInResponse   = 'G'
	errorResponse    = 'E'
	readyForQuery    = 'Z'
)

var errUnreadable = fmt.Errorf("%w as PostgreSQL's protocol, version 3", wire.ErrUnreadable)

// peekHeader returns the kind and the whole size of the message that begins at an offset into the pipe.
func peekHeader(pipe *wire.Pipe, offset int) (kind byte, size int, err error) {
	data, err := pipe.Peek(offset + headerSize)
	if err != nil {
		return 0, 0, err
	}
	// The server takes no message of a gigabyte, and sends none of two.
	length := binary.BigEndian.Uint32(data[offset+1:])
	if length < 4 || length >= 1<<31-1 {
		return 0, 0, errUnreadable
	}
	return data[offset], 1 + int(length), nil
}

// peekBody returns as much of the body of the next message as the pipe can hold.
func peekBody(pipe *wire.Pipe, size int) ([]byte, error) {
	data, err := pipe.Peek(min(size, wire.PipeSize))
	if err != nil {
		return nil, err
	}
	return data[headerSize:], nil
}

// cutString splits off a string that ends in a zero byte, or with the data.
func cutString(data []byte) (text, rest []byte) {
	text, rest, _ = bytes.Cut(data, []byte{0})
	return text, rest
}

func encode(kind byte, body string) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{kind}, uint32(4+len(body))), body...)
}

func uint32Bytes(n int) string { return string(binary.BigEndian.AppendUint32(nil, uint32(n))) }

// send writes a message of the proxy's own.
func send(pipe *wire.Pipe, kind byte, body string) error {
	_, err := pipe.Write(encode(kind, body))
	return err
}

// replace sends another body in place of that of the next message.
func replace(pipe *wire.Pipe, size int, kind byte, body string) error {
	if err := pipe.Skip(size, nil); err != nil {
		return err
	}
	return send(pipe, kind, body)
}
