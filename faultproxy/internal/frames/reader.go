package frames

import (
	"bufio"

	"golang.org/x/net/http2"
)

// reader passes frames on, and shows each to inspect before its first byte goes.
type reader struct {
	source *bufio.Reader
	// inspect may change the header's bytes, and returns frames to insert after this one.
	inspect func(h http2.FrameHeader, raw []byte) (inserted []byte)

	left     int // bytes to pass before the next frame
	inserted []byte
}

func (r *reader) Read(p []byte) (int, error) {
	if r.left == 0 && len(r.inserted) > 0 {
		n := copy(p, r.inserted)
		r.inserted = r.inserted[n:]
		return n, nil
	}
	if r.left == 0 {
		raw, err := r.source.Peek(headerSize)
		if err != nil {
			return 0, err
		}
		h := parseHeader(raw)
		r.left, r.inserted = headerSize+int(h.Length), r.inspect(h, raw)
	}
	n, err := r.source.Read(p[:min(len(p), r.left)])
	r.left -= n
	return n, err
}

// peek returns as much of the frame being inspected as fits the buffer, without consuming it.
func (r *reader) peek(h http2.FrameHeader) (header, payload []byte) {
	frame, _ := r.source.Peek(headerSize + int(h.Length)) // a failure shows again at the read
	return frame[:headerSize], frame[headerSize:]
}
