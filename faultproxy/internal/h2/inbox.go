package h2

import (
	"bytes"
	"io"
	"net/http"

	"golang.org/x/net/http2"

	"github.com/chaos/chaos/faultproxy/internal/http1"
)

// maxUnreadHeads bounds the 1xx responses that wait on a stream. Servers send one or two.
const maxUnreadHeads = 64

// inbox is what a stream has received.
type inbox struct {
	heads       []Head // of responses, until they are read
	hasHead     bool   // the final one has come
	body        bytes.Buffer
	bodyLeft    int64 // of its declared length, or http1.Chunked
	consumed    int   // bytes of streamWindow that are free again, which the peer has not been told
	trailer     string
	receivedEnd bool
}

// ReadHead returns the next head of a client's response. Those of 1xx responses come first.
func (s *Stream) ReadHead() (Head, error) {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	for len(s.heads) == 0 {
		if s.err != nil {
			return Head{}, s.err
		}
		s.arrived.Wait()
	}
	head := s.heads[0]
	s.heads = s.heads[1:]
	return head, nil
}

// Read reads the body, and returns io.EOF with its last bytes where it can.
func (s *Stream) Read(p []byte) (int, error) {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	for !s.isReady() {
		s.arrived.Wait()
	}
	n := copy(p, s.body.Next(len(p)))
	s.consume(n)
	switch {
	case s.body.Len() == 0 && s.receivedEnd:
		return n, io.EOF
	case n == 0:
		return 0, s.err
	}
	return n, nil
}

// Ready reports whether the next Read will return without waiting.
func (s *Stream) Ready() bool {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	return s.isReady()
}

func (s *Stream) isReady() bool { return s.body.Len() > 0 || s.receivedEnd || s.err != nil }

// ReadWhole returns the body if all of it has come, with no trailer and at most limit bytes.
func (s *Stream) ReadWhole(limit int) (body []byte, ok bool) {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	if !s.receivedEnd || s.trailer != "" || s.body.Len() > limit {
		return nil, false
	}
	return s.body.Next(limit), true
}

// Trailer is the header lines that followed the body. It is valid once Read has returned io.EOF.
func (s *Stream) Trailer() string {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	return s.trailer
}

// consume gives the window back in halves, which takes few frames and never lets it run dry.
func (s *Stream) consume(n int) {
	s.consumed += n
	if s.consumed >= streamWindow/2 && !s.receivedEnd && s.err == nil {
		s.conn.queued(s.conn.writer.WriteWindowUpdate(s.id, uint32(s.consumed)))
		s.consumed = 0
	}
}

func (s *Stream) receiveResponse(f *http2.MetaHeadersFrame) error {
	head, ok := decodeResponse(f)
	if !ok || len(s.heads) >= maxUnreadHeads {
		return s.violation(http2.ErrCodeProtocol)
	}
	s.heads, s.hasHead, s.bodyLeft = append(s.heads, head), head.Status >= http.StatusOK, head.Length
	if http1.Bodiless(s.method, head.Status) {
		s.bodyLeft = 0 // its length is that of the body which a GET would have had
	}
	return s.noteArrival(head.End)
}

func (s *Stream) receiveTrailer(f *http2.MetaHeadersFrame) error {
	trailer, ok := decodeFields(f)
	if !ok || !f.StreamEnded() || len(f.PseudoFields()) > 0 {
		return s.violation(http2.ErrCodeProtocol)
	}
	s.trailer = trailer.Header
	return s.noteArrival(true)
}

func (s *Stream) receiveData(f *http2.DataFrame) error {
	data := f.Data()
	switch {
	case s.receivedEnd:
		return s.violation(http2.ErrCodeStreamClosed)
	case s.body.Len()+s.consumed+int(f.Length) > streamWindow:
		return s.violation(http2.ErrCodeFlowControl)
	case !s.hasHead, s.bodyLeft >= 0 && int64(len(data)) > s.bodyLeft:
		// On HTTP/1, bytes beyond the length would pass for the next message.
		return s.violation(http2.ErrCodeProtocol)
	case s.bodyLeft >= 0:
		s.bodyLeft -= int64(len(data))
	}
	s.body.Write(data)
	s.consume(int(f.Length) - len(data)) // padding
	return s.noteArrival(f.StreamEnded())
}

func (s *Stream) noteArrival(end bool) error {
	if end && s.bodyLeft > 0 {
		return s.violation(http2.ErrCodeProtocol)
	}
	s.receivedEnd = end
	s.arrived.Signal()
	return nil
}
