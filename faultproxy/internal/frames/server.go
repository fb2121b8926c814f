package frames

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net/http"
	"strconv"
	"sync"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

// streamHeader is added to each request, since net/http does not tell a handler its stream.
const streamHeader = "chaos-stream-id"

// Server is what an HTTP/2 server reads and writes in place of its connection.
type Server struct {
	reader
	opening bool // the header block being read opens a stream
	// countStreams hears of each stream as its request arrives, and again once its last frame has been sent.
	countStreams func(change int)

	writing sync.Mutex
	client  io.Writer
	unsent  []byte // the start of a frame, or of a header block
	greeted bool   // SETTINGS has gone, which must be the first frame
	waiting []byte // frames of ours that came before that

	mu       sync.Mutex
	open     map[uint32]http2.ErrCode // with the code that a reset of each is to have
	latest   uint32
	lastKept uint32 // streams above it came after a GOAWAY
}

// NewServer takes a connection from its first byte, which is that of the client's preface.
func NewServer(from *bufio.Reader, to io.Writer, countStreams func(change int)) *Server {
	s := &Server{client: to, countStreams: countStreams, open: map[uint32]http2.ErrCode{}, lastKept: maxStream}
	s.reader = reader{source: from, inspect: s.inspect, left: len(http2.ClientPreface)}
	return s
}

func (s *Server) inspect(h http2.FrameHeader, raw []byte) []byte {
	switch h.Type {
	case http2.FrameRSTStream:
		s.countStreams(-s.closeStream(h.StreamID))
	case http2.FrameHeaders:
		s.opening = s.openStream(h.StreamID)
	}
	if !s.opening || !carriesHeaders(h) || !h.Flags.Has(http2.FlagHeadersEndHeaders) {
		return nil
	}
	s.opening = false
	raw[4] &^= byte(http2.FlagHeadersEndHeaders)
	// A sensitive field enters no table, so the client's compression state stays true.
	var field bytes.Buffer
	_ = hpack.NewEncoder(&field).WriteField(hpack.HeaderField{Name: streamHeader, Value: strconv.Itoa(int(h.StreamID)), Sensitive: true})
	return encode(func(f *http2.Framer) error { return f.WriteContinuation(h.StreamID, true, field.Bytes()) })
}

// openStream returns false for a stream that is not new, whose headers are trailers.
func (s *Server) openStream(id uint32) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if id <= s.latest {
		return false
	}
	s.latest, s.open[id] = id, http2.ErrCodeInternal
	s.countStreams(1)
	return true
}

// closeStream returns 1 if the stream was open, and otherwise 0.
func (s *Server) closeStream(id uint32) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := len(s.open)
	delete(s.open, id)
	return before - len(s.open)
}

// Stream returns the stream that a request came on, and leaves its header as the client sent it.
// A stream that came after a GOAWAY is refused, and must not be served.
func (s *Server) Stream(header http.Header) (id uint32, refused bool) {
	values := header.Values(streamHeader)
	header.Del(streamHeader)
	for _, sent := range values[:len(values)-1] {
		header.Add(streamHeader, sent)
	}
	number, _ := strconv.ParseUint(values[len(values)-1], 10, 32) // written by inspect
	s.mu.Lock()
	defer s.mu.Unlock()
	return uint32(number), uint32(number) > s.lastKept
}

// SetResetCode replaces the INTERNAL_ERROR with which net/http resets the stream of a handler that aborts.
func (s *Server) SetResetCode(id uint32, code http2.ErrCode) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, isOpen := s.open[id]; isOpen {
		s.open[id] = code
	}
}

// Write sends only whole frames and header blocks, so that GoAway can come between any two writes.
func (s *Server) Write(p []byte) (int, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.unsent = append(s.unsent, p...)
	whole := s.unsent[:wholeFrames(s.unsent)]
	if len(whole) == 0 {
		return len(p), nil
	}
	closed := s.review(whole)
	_, err := s.client.Write(whole)
	s.unsent = append(s.unsent[:0], s.unsent[len(whole):]...)
	if err == nil && len(s.waiting) > 0 {
		_, err = s.client.Write(s.waiting)
	}
	s.greeted, s.waiting = true, nil
	s.countStreams(-closed)
	return len(p), err
}

// wholeFrames is the length of the frames at the start of data after which any other may follow.
func wholeFrames(data []byte) (length int) {
	for at := 0; at+headerSize <= len(data); {
		h := parseHeader(data[at:])
		at += headerSize + int(h.Length)
		if at <= len(data) && (!carriesHeaders(h) || h.Flags.Has(http2.FlagHeadersEndHeaders)) {
			length = at
		}
	}
	return length
}

// review gives resets their codes, and returns how many streams these frames close.
func (s *Server) review(frames []byte) (closed int) {
	for len(frames) > 0 {
		h := parseHeader(frames)
		payload := frames[headerSize : headerSize+h.Length]
		switch h.Type {
		case http2.FrameRSTStream:
			s.recode(h.StreamID, payload)
			closed += s.closeStream(h.StreamID)
		case http2.FrameData, http2.FrameHeaders:
			if h.Flags.Has(http2.FlagDataEndStream) {
				closed += s.closeStream(h.StreamID)
			}
		}
		frames = frames[headerSize+h.Length:]
	}
	return closed
}

func (s *Server) recode(id uint32, payload []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if code, isOpen := s.open[id]; isOpen && http2.ErrCode(binary.BigEndian.Uint32(payload)) == http2.ErrCodeInternal {
		binary.BigEndian.PutUint32(payload, uint32(code))
	}
}

// GoAway tells the client to open no more streams. Those that have arrived are still served.
func (s *Server) GoAway(notice GoAway) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.mu.Lock()
	if !notice.Advance {
		s.lastKept = min(s.lastKept, s.latest)
	}
	last := s.lastKept
	s.mu.Unlock()
	frame := encode(func(f *http2.Framer) error { return f.WriteGoAway(last, notice.Code, []byte(notice.Debug)) })
	if !s.greeted {
		s.waiting = append(s.waiting, frame...)
		return nil
	}
	_, err := s.client.Write(frame)
	return err
}
