package faultproxy

import (
	"bytes"
	"context"
	"errors"
	"hash/crc64"
	"io"
	"sync"
	"time"

	"github.com/chaos/chaos/faultproxy/internal/marker"
)

// A streamed body is read this far ahead of the upstream, so that a held call's body is hashed and its hang-up seen.
const readAheadChunks = 64

// digest reduces a request to what its Call tells of it.
type digest struct {
	mu      sync.Mutex
	hash    uint64
	whole   bool
	markers marker.Scanner
	// content is the start of the data, up to keep bytes.
	content []byte
	keep    int
}

func (d *digest) add(data []byte, last bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.hash, d.whole = crc64.Update(d.hash, crcTable, data), last
	d.content = append(d.content, data[:min(len(data), d.keep-len(d.content))]...)
	d.markers.Scan(data)
}

// scan looks for markers in bytes that are no part of the hash.
func (d *digest) scan(data []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.markers.Scan(data)
}

func (d *digest) record(c *Call) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.whole {
		c.BodyHash = d.hash
	}
	c.Markers, c.Content = d.markers.Flush(), d.content
}

// streamedBody is a request body that did not all come with its head. One goroutine fills it and another reads it.
type streamedBody struct {
	chunks  chan []byte
	filled  chan struct{} // closed, like chunks, once err and trailer are set
	err     error         // io.EOF if it is whole
	trailer Header

	unread    []byte
	closed    chan struct{}
	closeOnce sync.Once
}

func newStreamedBody() *streamedBody {
	return &streamedBody{chunks: make(chan []byte, readAheadChunks), filled: make(chan struct{}), closed: make(chan struct{})}
}

// fill reads source to its end, and returns nil if that is the body's proper end. While nobody takes the bytes, it calls stuck from time to time.
func (b *streamedBody) fill(x *exchange, source io.Reader, trailer func() Header, stuck func()) error {
	defer close(b.filled)
	defer close(b.chunks)
	buffer := copyBuffers.Get().(*copyBuffer)
	defer copyBuffers.Put(buffer)
	for b.err == nil {
		var n int
		n, b.err = source.Read(buffer[:])
		x.took(buffer[:n], errors.Is(b.err, io.EOF))
		if n == 0 {
			continue
		}
		taken := b.offer(x.ctx, bytes.Clone(buffer[:n]), stuck)
		if !taken {
			b.err = x.ctx.Err()
		}
	}
	if !errors.Is(b.err, io.EOF) {
		return b.err
	}
	b.trailer = trailer()
	return nil
}

func (b *streamedBody) offer(ctx context.Context, chunk []byte, stuck func()) bool {
	for {
		select {
		case b.chunks <- chunk:
			return true
		case <-b.closed:
			return true
		case <-ctx.Done():
			return false
		case <-time.After(pollInterval):
			stuck()
		}
	}
}

func (b *streamedBody) Read(p []byte) (int, error) {
	if len(b.unread) == 0 {
		select {
		case b.unread = <-b.chunks:
		case <-b.closed:
		}
		// Chunks are thrown away after Close, so what follows must not pass for the body.
		if isClosed(b.closed) {
			return 0, io.ErrClosedPipe
		}
		if b.unread == nil {
			return 0, b.err
		}
	}
	n := copy(p, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}

// Close throws away the rest of the body as it comes.
func (b *streamedBody) Close() error {
	b.closeOnce.Do(func() { close(b.closed) })
	return nil
}

// await reports whether the caller sends all of the body within the given time.
func (b *streamedBody) await(ctx context.Context, patience time.Duration) bool {
	select {
	case <-b.filled:
	case <-ctx.Done():
	case <-time.After(patience):
	}
	return isClosed(b.filled) && errors.Is(b.err, io.EOF)
}
