package http1

import (
	"bufio"
	"errors"
	"io"
	"net/http/httputil"
	"strconv"
)

// Body reads one message's body, without its framing.
type Body struct {
	source  *bufio.Reader
	chunks  io.Reader
	left    int64 // or Chunked or UntilClose
	trailer string
}

// NewBody returns the body that follows a head with the given length.
func NewBody(source *bufio.Reader, length int64) Body {
	body := Body{source: source, left: length}
	if length == Chunked {
		body.chunks = httputil.NewChunkedReader(source)
	}
	return body
}

// Read returns io.EOF with the last bytes where it can, and io.ErrUnexpectedEOF if the body is cut short.
func (b *Body) Read(p []byte) (int, error) {
	switch b.left {
	case 0:
		return 0, io.EOF
	case UntilClose:
		return b.source.Read(p)
	case Chunked:
		return b.readChunks(p)
	}
	n, err := b.source.Read(p[:min(int64(len(p)), b.left)])
	b.left -= int64(n)
	if b.left == 0 {
		return n, io.EOF
	}
	return n, unexpected(err)
}

func (b *Body) readChunks(p []byte) (int, error) {
	n, err := b.chunks.Read(p)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	lines, err := appendLines(nil, b.source)
	if err != nil {
		return n, unexpected(err)
	}
	b.left, b.trailer = 0, string(lines[:len(lines)-2])
	return n, io.EOF
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// Ready reports whether the next Read will return without waiting.
func (b *Body) Ready() bool { return b.left == 0 || b.left > 0 && b.source.Buffered() > 0 }

// Done reports whether the body has been read to an end after which another message can follow.
func (b *Body) Done() bool { return b.left == 0 }

// Trailer is the header lines that followed a chunked body.
func (b *Body) Trailer() string { return b.trailer }

// Writer writes messages. A failure sticks, and is returned by Flush and WriteBody.
type Writer struct{ *bufio.Writer }

// Text writes each part in turn.
func (w Writer) Text(parts ...string) {
	for _, part := range parts {
		_, _ = w.WriteString(part)
	}
}

// WriteBody writes part of a body. The last byte always stays in the buffer, so the peer
// cannot see the message end before Flush.
func (w Writer) WriteBody(data []byte, chunked bool) error {
	if len(data) == 0 {
		return nil
	}
	if !chunked {
		_, _ = w.Write(data[:len(data)-1])
		return w.WriteByte(data[len(data)-1])
	}
	w.Text(strconv.FormatInt(int64(len(data)), 16), "\r\n")
	_, _ = w.Write(data)
	_, err := w.WriteString("\r\n")
	return err
}

// EndChunks ends a chunked body.
func (w Writer) EndChunks(trailer string) { w.Text("0\r\n", trailer, "\r\n") }
