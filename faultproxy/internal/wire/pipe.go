package wire

import (
	"bufio"
	"io"
	"sync"
)

// PipeSize is the most that [Pipe.Peek] can return. It holds nearly every statement, and is small enough for
// each connection of a large pool to have four such buffers.
const PipeSize = 16 << 10

// Pipe carries one direction of a connection through buffers. What is written leaves when the pipe has to wait for
// more to read, so a batch of messages that came in one read leaves in one write.
type Pipe struct {
	*bufio.Reader
	out *lockedWriter
}

// NewPipe returns a pipe from source to target.
func NewPipe(source io.Reader, target io.Writer) *Pipe {
	out := &lockedWriter{buffer: bufio.NewWriterSize(target, PipeSize)}
	return &Pipe{Reader: bufio.NewReaderSize(flushingReader{source, out}, PipeSize), out: out}
}

// Write sends bytes that need not have been read from the pipe.
func (p *Pipe) Write(data []byte) (int, error) { return p.out.Write(data) }

// Flush sends what was written. It is needed only before waiting for something other than this pipe.
func (p *Pipe) Flush() error { return p.out.Flush() }

// Pass copies the next n bytes, however many, and shows each piece to see unless that is nil.
func (p *Pipe) Pass(n int, see func([]byte)) error { return p.copy(p.out, n, see) }

// Skip is like Pass, but throws the bytes away.
func (p *Pipe) Skip(n int, see func([]byte)) error { return p.copy(io.Discard, n, see) }

// PassRest copies all that is still to come, and returns the error that ended it.
func (p *Pipe) PassRest() error {
	for {
		if err := p.Pass(max(1, p.Buffered()), nil); err != nil {
			return err
		}
	}
}

func (p *Pipe) copy(target io.Writer, n int, see func([]byte)) error {
	for n > 0 {
		if _, err := p.Peek(1); err != nil {
			return err
		}
		piece, _ := p.Peek(min(n, p.Buffered())) // these are in the buffer
		if see != nil {
			see(piece)
		}
		if _, err := target.Write(piece); err != nil {
			return err
		}
		n -= len(piece)
		_, _ = p.Discard(len(piece))
	}
	return nil
}

// lockedWriter lets one goroutine write while another reads, and so flushes.
type lockedWriter struct {
	mu     sync.Mutex
	buffer *bufio.Writer
}

func (w *lockedWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.buffer.Write(data)
}

func (w *lockedWriter) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.buffer.Flush()
}

type flushingReader struct {
	source io.Reader
	out    *lockedWriter
}

func (r flushingReader) Read(p []byte) (int, error) {
	if err := r.out.Flush(); err != nil {
		return 0, err
	}
	return r.source.Read(p)
}
