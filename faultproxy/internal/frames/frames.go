// Package frames sits between net/http and an HTTP/2 connection, to see and say what net/http keeps to itself:
// GOAWAY, the codes of stream resets, and which stream a request came on.
package frames

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"

	"golang.org/x/net/http2"
)

const (
	headerSize = 9
	// maxStream, as the last stream of a GOAWAY, announces the end and refuses nothing yet.
	maxStream = 1<<31 - 1
)

// GoAway is a server's notice that it is ending the connection.
type GoAway struct {
	Code  http2.ErrCode
	Debug string
	// Advance marks a first notice, after which streams that are already on their way are still served.
	Advance bool
}

// parseHeader reads the start of data, which must have headerSize bytes.
func parseHeader(data []byte) http2.FrameHeader {
	return http2.FrameHeader{
		Length: binary.BigEndian.Uint32(data) >> 8, Type: http2.FrameType(data[3]), Flags: http2.Flags(data[4]),
		StreamID: binary.BigEndian.Uint32(data[5:]) & maxStream,
	}
}

func carriesHeaders(h http2.FrameHeader) bool {
	return h.Type == http2.FrameHeaders || h.Type == http2.FrameContinuation || h.Type == http2.FramePushPromise
}

// encode returns the bytes of the frames that write makes.
func encode(write func(*http2.Framer) error) []byte {
	var encoded bytes.Buffer
	_ = write(http2.NewFramer(&encoded, nil)) // the frames are ours, and go to memory
	return encoded.Bytes()
}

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

// payload returns as much of the frame being inspected as fits the buffer, without consuming it.
func (r *reader) payload(h http2.FrameHeader) []byte {
	frame, _ := r.source.Peek(headerSize + int(h.Length)) // a failure shows again at the read
	return frame[headerSize:]
}

// FromServer returns what a server sends, unchanged, and calls goAway before a GOAWAY can be read from it.
func FromServer(server io.Reader, goAway func(GoAway)) io.Reader {
	const fixedPart = 8 // the last stream and the code
	r := &reader{source: bufio.NewReader(server)}
	r.inspect = func(h http2.FrameHeader, _ []byte) []byte {
		if h.Type != http2.FrameGoAway {
			return nil
		}
		if payload := r.payload(h); len(payload) >= fixedPart {
			goAway(GoAway{
				Advance: binary.BigEndian.Uint32(payload)&maxStream == maxStream,
				Code:    http2.ErrCode(binary.BigEndian.Uint32(payload[4:])),
				Debug:   string(payload[fixedPart:]),
			})
		}
		return nil
	}
	return r
}
