package socket

import (
	"bytes"
	"net"
	"sync"
)

const bufferSize = 256 << 10 // a bulk stream then takes few system calls

type buffer = [bufferSize]byte

var buffers = sync.Pool{New: func() any { return new(buffer) }}

// Chunk is the bytes of one read, in a borrowed buffer.
type Chunk struct {
	Data   []byte
	buffer *buffer
}

// Borrow returns a chunk with room for one read.
func Borrow() Chunk {
	b := buffers.Get().(*buffer)
	return Chunk{b[:], b}
}

// Release gives the buffer back. Data must not be used afterwards.
func (c Chunk) Release() {
	if c.buffer != nil {
		buffers.Put(c.buffer)
	}
}

// Compact returns the same bytes in a form fit for a long wait: a small chunk does not pin a large buffer.
func (c Chunk) Compact() Chunk {
	if c.buffer != nil && len(c.Data) > bufferSize/4 {
		return c
	}
	defer c.Release()
	return Chunk{Data: bytes.Clone(c.Data)}
}

// Footprint is the memory that the chunk keeps in use.
func (c Chunk) Footprint() int {
	if c.buffer != nil {
		return bufferSize
	}
	return len(c.Data) + 64
}

// Reader reads a connection in chunks. A chunk that is not compacted is valid until the next read.
type Reader interface {
	ReadChunk() (Chunk, error)
}

// NewReader returns a reader that, on a [Direct] connection, borrows a buffer only once there are bytes to put in it.
func NewReader(conn net.Conn) Reader {
	if reader, ok := conn.(Reader); ok {
		return reader
	}
	return &owningReader{conn, make([]byte, 32<<10), nil}
}

type owningReader struct {
	conn   net.Conn
	buffer []byte
	err    error
}

func (r *owningReader) ReadChunk() (Chunk, error) {
	for n := 0; r.err == nil; {
		n, r.err = r.conn.Read(r.buffer)
		if n > 0 {
			return Chunk{Data: r.buffer[:n]}, nil
		}
	}
	return Chunk{}, r.err
}
