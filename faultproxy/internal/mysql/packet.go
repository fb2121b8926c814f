package mysql

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

const (
	headerSize = 4
	// fullFrame is the length of a frame whose packet goes on in the next one.
	fullFrame = 1<<24 - 1
)

var errNotMySQL = fmt.Errorf("%w, as it is not in MySQL's protocol", wire.ErrUnreadable)

// mover is [wire.Pipe.Pass] or [wire.Pipe.Skip].
type mover func(n int, see func([]byte)) error

// frame is the header of a packet, or of one part of a large one.
type frame struct {
	length   int
	sequence byte
}

func (f frame) header() []byte {
	return []byte{byte(f.length), byte(f.length >> 8), byte(f.length >> 16), f.sequence}
}

func packet(sequence byte, payload []byte) []byte {
	return append(frame{len(payload), sequence}.header(), payload...)
}

// peekPacket returns the next frame and up to limit bytes of its payload, and leaves them in the pipe.
func peekPacket(pipe *wire.Pipe, limit int) (frame, []byte, error) {
	header, err := pipe.Peek(headerSize)
	if err != nil {
		return frame{}, nil, err
	}
	f := frame{int(header[0]) | int(header[1])<<8 | int(header[2])<<16, header[3]}
	start, err := pipe.Peek(headerSize + min(f.length, limit, wire.PipeSize-headerSize))
	if err != nil {
		return frame{}, nil, err
	}
	return f, start[headerSize:], nil
}

// movePacket moves all frames of the next packet, and returns the number of the last.
func movePacket(pipe *wire.Pipe, move mover, see func([]byte)) (sequence byte, err error) {
	for {
		f, _, err := peekPacket(pipe, 0)
		if err == nil {
			err = move(headerSize, nil)
		}
		if err == nil {
			err = move(f.length, see)
		}
		if err != nil || f.length < fullFrame {
			return f.sequence, err
		}
	}
}

// passShifted passes one frame under another number.
func passShifted(pipe *wire.Pipe, f frame, shift int32) error {
	_, _ = pipe.Discard(headerSize) // it was peeked
	if _, err := pipe.Write(frame{f.length, f.sequence + byte(shift)}.header()); err != nil {
		return err
	}
	return pipe.Pass(f.length, nil)
}

// fields reads the values of a payload in order. Past its end they are zero, and short is set.
type fields struct {
	rest  []byte
	short bool
}

func (f *fields) take(n uint64) []byte {
	if n > uint64(len(f.rest)) {
		n, f.short = uint64(len(f.rest)), true
	}
	taken := f.rest[:n]
	f.rest = f.rest[n:]
	return taken
}

func (f *fields) integer(size uint64) uint64 {
	var whole [8]byte
	copy(whole[:], f.take(size))
	return binary.LittleEndian.Uint64(whole[:])
}

// count reads a length-encoded integer.
func (f *fields) count() uint64 {
	switch first := f.integer(1); first {
	case 0xfc:
		return f.integer(2)
	case 0xfd:
		return f.integer(3)
	case 0xfe:
		return f.integer(8)
	default:
		return first
	}
}

func (f *fields) countedText() []byte { return f.take(f.count()) }

func (f *fields) textUpToNUL() []byte {
	text, rest, found := bytes.Cut(f.rest, []byte{0})
	f.rest, f.short = rest, f.short || !found
	return text
}
