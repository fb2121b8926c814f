package h2

import (
	"errors"
	"sync"

	"golang.org/x/net/http2"
)

// ErrClosed is the error of a stream that this end has closed.
var ErrClosed = errors.New("the HTTP/2 stream was closed")

// Stream is one request and its response. One goroutine may read it while another writes, and any may close it.
// Its errors are an [http2.StreamError] if it was reset, and otherwise that of the connection.
type Stream struct {
	// OnReset is called if a frame of the peer's ends the stream early. It must not use the connection, and can be
	// set only in the Request hook.
	OnReset func(http2.ErrCode)

	conn   *Conn
	id     uint32
	method string // of a client's request

	// The connection's lock guards the rest.
	err error
	inbox
	credit  int64 // the window updates that came, less the data that was sent
	sentEnd bool
	arrived sync.Cond
}

func (c *Conn) newStream(id uint32) *Stream {
	s := &Stream{conn: c, id: id}
	s.arrived.L = &c.mu
	c.streams[id] = s
	return s
}

// WriteHead sends a response's head, or a 1xx one before it.
func (s *Stream) WriteHead(head Head) error {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	if s.err == nil {
		s.writeHead(head)
	}
	return s.err
}

// WriteTrailer ends the message with these header lines.
func (s *Stream) WriteTrailer(trailer string) error {
	return s.WriteHead(Head{Header: trailer, End: true})
}

func (s *Stream) writeHead(head Head) {
	c := s.conn
	c.headerBlock.Reset()
	encode(c.encoder, head)
	first := c.headerBlock.Next(frameSize)
	c.queued(c.writer.WriteHeaders(http2.HeadersFrameParam{
		StreamID: s.id, BlockFragment: first, EndStream: head.End, EndHeaders: c.headerBlock.Len() == 0,
	}))
	for c.headerBlock.Len() > 0 {
		next := c.headerBlock.Next(frameSize)
		c.queued(c.writer.WriteContinuation(s.id, c.headerBlock.Len() == 0, next))
	}
	s.sentEnd, c.hasMessage = head.End, true
}

// WriteData sends a part of the body, and with end its last. It waits for as long as the peer takes no more.
func (s *Stream) WriteData(data []byte, end bool) error {
	c := s.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	for s.err == nil && (len(data) > 0 || end && !s.sentEnd) {
		n := max(0, min(int64(len(data)), frameSize, s.sendWindow(), c.sendWindow))
		if n == 0 && len(data) > 0 || c.unsent.Len() >= outboxSize {
			c.room.Wait()
			continue
		}
		s.credit -= n
		c.sendWindow -= n
		s.sentEnd, c.hasMessage = end && n == int64(len(data)), true
		c.queued(c.writer.WriteData(s.id, s.sentEnd, data[:n]))
		data = data[n:]
	}
	return s.err
}

func (s *Stream) sendWindow() int64 { return s.conn.initialWindow + s.credit }

// Close frees the stream. Unless both of its messages are whole, it resets it with the code.
func (s *Stream) Close(code http2.ErrCode) {
	c := s.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.streams[s.id] == nil {
		return
	}
	if s.err == nil && (!s.sentEnd || !s.receivedEnd) {
		c.queued(c.writer.WriteRSTStream(s.id, code))
	}
	s.fail(ErrClosed)
	delete(c.streams, s.id)
	if c.isServer {
		c.finished++
		c.filled.Signal()
	} else {
		c.endIfSpent()
	}
}

// fail stops writes at once, and reads once they have had what arrived before.
func (s *Stream) fail(err error) {
	if s.err == nil {
		s.err = err
	}
	s.arrived.Signal()
	s.conn.room.Broadcast()
}

func (s *Stream) noteReset(reset http2.StreamError) {
	if s.OnReset != nil {
		s.OnReset(reset.Code) // first, so that whoever is woken finds the reason
	}
	s.fail(reset)
}

func (s *Stream) violation(code http2.ErrCode) error {
	return http2.StreamError{StreamID: s.id, Code: code}
}
