// Package frames sits between net/http and an HTTP/2 connection, to see and say what net/http keeps to itself:
// GOAWAY, PING, the codes of stream resets, and which stream a request came on.
package frames

import (
	"bytes"
	"encoding/binary"

	"golang.org/x/net/http2"
)

const (
	headerSize = 9
	flagsAt    = 4 // the place of the flags in a header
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

// Ping is what a PING carries, and its answer repeats.
type Ping [8]byte

// parseHeader reads the start of data, which must have headerSize bytes.
func parseHeader(data []byte) http2.FrameHeader {
	return http2.FrameHeader{
		Length: binary.BigEndian.Uint32(data) >> 8, Type: http2.FrameType(data[3]), Flags: http2.Flags(data[flagsAt]),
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
