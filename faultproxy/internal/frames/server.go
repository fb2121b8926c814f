package frames

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

const (
	// streamHeader is added to each request, since net/http does not tell a handler its stream.
	streamHeader = "chaos-stream-id"
	// A PING that follows data sooner than this is gRPC measuring the link to the proxy, and is no keepalive.
	quietTime = 100 * time.Millisecond
)

// Server is what an HTTP/2 server reads and writes in place of its connection.
type Server struct {
	reader
	writer
	hooks   ServerHooks
	opening bool // the header block being read opens a stream

	mu       sync.Mutex
	open     map[uint32]http2.ErrCode // with the code that a reset of each is to have
	latest   uint32
	lastKept uint32    // streams above it came after a GOAWAY
	lastSent time.Time // of a part of a response
}

// ServerHooks must return quickly.
type ServerHooks struct {
	// CountStreams hears of each stream as its request arrives, and again once its last frame has been sent.
	CountStreams func(change int)
	// Keepalive gets each PING on a quiet connection, and returns true if it will call AnswerPing for it.
	Keepalive func(Ping) bool
}

// NewServer takes a connection from its first byte, which is that of the client's preface.
func NewServer(from *bufio.Reader, to io.Writer, hooks ServerHooks) *Server {
	s := &Server{hooks: hooks, open: map[uint32]http2.ErrCode{}, lastKept: maxStream}
	s.reader = reader{source: from, inspect: s.inspect, left: len(http2.ClientPreface)}
	s.writer = writer{target: to, review: s.review}
	return s
}

func (s *Server) inspect(h http2.FrameHeader, raw []byte) []byte {
	switch h.Type {
	case http2.FrameRSTStream:
		s.hooks.CountStreams(-s.closeStream(h.StreamID))
	case http2.FrameHeaders:
		s.opening = s.openStream(h.StreamID)
	case http2.FramePing:
		s.offerPing(h)
	}
	if !s.opening || !carriesHeaders(h) || !h.Flags.Has(http2.FlagHeadersEndHeaders) {
		return nil
	}
	s.opening = false
	raw[flagsAt] &^= byte(http2.FlagHeadersEndHeaders)
	// A sensitive field enters no table, so the client's compression state stays true.
	var field bytes.Buffer
	_ = hpack.NewEncoder(&field).WriteField(hpack.HeaderField{Name: streamHeader, Value: strconv.Itoa(int(h.StreamID)), Sensitive: true})
	return encode(func(f *http2.Framer) error { return f.WriteContinuation(h.StreamID, true, field.Bytes()) })
}

// offerPing marks a PING that the hook takes as itself an answer, which the server ignores.
func (s *Server) offerPing(h http2.FrameHeader) {
	header, payload := s.peek(h)
	s.mu.Lock()
	quiet := time.Since(s.lastSent) >= quietTime
	s.mu.Unlock()
	if !quiet || h.Flags.Has(http2.FlagPingAck) || len(payload) != len(Ping{}) {
		return
	}
	taken := s.hooks.Keepalive(Ping(payload))
	if taken {
		header[flagsAt] |= byte(http2.FlagPingAck)
	}
}

// AnswerPing answers a PING that the Keepalive hook took.
func (s *Server) AnswerPing(data Ping) error {
	return s.insert(func(f *http2.Framer) error { return f.WritePing(true, data) })
}

// openStream returns false for a stream that is not new, whose headers are trailers.
func (s *Server) openStream(id uint32) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if id <= s.latest {
		return false
	}
	s.latest, s.open[id] = id, http2.ErrCodeInternal
	s.hooks.CountStreams(1)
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

// review gives resets their codes, and counts out the streams that these frames close once they have gone.
func (s *Server) review(frames []byte) (sent func()) {
	closed := 0
	for len(frames) > 0 {
		h := parseHeader(frames)
		payload := frames[headerSize : headerSize+h.Length]
		switch h.Type {
		case http2.FrameRSTStream:
			s.recode(h.StreamID, payload)
			closed += s.closeStream(h.StreamID)
		case http2.FrameData, http2.FrameHeaders:
			s.noteSent()
			if h.Flags.Has(http2.FlagDataEndStream) {
				closed += s.closeStream(h.StreamID)
			}
		}
		frames = frames[headerSize+h.Length:]
	}
	return func() { s.hooks.CountStreams(-closed) }
}

func (s *Server) noteSent() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastSent = time.Now()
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
	return s.insert(func(f *http2.Framer) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		if !notice.Advance {
			s.lastKept = min(s.lastKept, s.latest)
		}
		return f.WriteGoAway(s.lastKept, notice.Code, []byte(notice.Debug))
	})
}
