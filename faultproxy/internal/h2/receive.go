package h2

import (
	"errors"
	"fmt"
	"io"

	"golang.org/x/net/http2"
)

var errProtocol = http2.ConnectionError(http2.ErrCodeProtocol)

// Receive reads frames until the connection ends, and returns why it did. A client that has served its last stream
// after a GOAWAY ends by itself, and Receive returns once its socket is closed.
func (c *Conn) Receive() error {
	err := c.receivePreface()
	for err == nil {
		err = c.receiveFrame()
		if broken, isOfStream := errors.AsType[http2.StreamError](err); isOfStream {
			err = c.resetStream(broken)
		}
	}
	switch {
	case errors.Is(err, http2.ErrFrameTooLarge):
		err = fmt.Errorf("%w: %w", http2.ConnectionError(http2.ErrCodeFrameSize), err)
	case errors.Is(err, io.EOF):
		err = io.ErrUnexpectedEOF // or a stream's reader would take it for the end of the body
	}
	c.mu.Lock()
	code, isViolation := errors.AsType[http2.ConnectionError](err)
	if isViolation && c.err == nil {
		c.queued(c.writer.WriteGoAway(c.latestOfPeer(), http2.ErrCode(code), nil))
	}
	c.end(err)
	err = c.err
	c.mu.Unlock()
	if isViolation {
		c.Drain()
	}
	return err
}

func (c *Conn) latestOfPeer() uint32 {
	if c.isServer {
		return min(c.latest, c.lastKept)
	}
	return 0
}

func (c *Conn) receivePreface() error {
	if !c.isServer {
		return nil
	}
	preface := make([]byte, len(http2.ClientPreface))
	if _, err := io.ReadFull(c.source, preface); err != nil {
		return err
	}
	if string(preface) != http2.ClientPreface {
		return errProtocol
	}
	return nil
}

func (c *Conn) receiveFrame() error {
	frame, err := c.reader.ReadFrame()
	if err != nil {
		return err
	}
	if _, isSettings := frame.(*http2.SettingsFrame); !isSettings && !c.hasSettings {
		return errProtocol
	}
	// These run hooks, and so take the lock themselves.
	switch f := frame.(type) {
	case *http2.PingFrame:
		c.receivePing(f)
		return nil
	case *http2.GoAwayFrame:
		c.receiveGoAway(f)
		return nil
	case *http2.MetaHeadersFrame:
		if c.isServer && f.StreamID > c.latest {
			return c.receiveRequest(f)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return c.err
	}
	switch f := frame.(type) {
	case *http2.MetaHeadersFrame:
		return c.receiveHeaders(f)
	case *http2.DataFrame:
		return c.receiveData(f)
	case *http2.RSTStreamFrame:
		return c.receiveReset(f)
	case *http2.SettingsFrame:
		return c.receiveSettings(f)
	case *http2.WindowUpdateFrame:
		return c.receiveWindowUpdate(f)
	case *http2.PushPromiseFrame:
		return errProtocol
	}
	return nil
}

// streamOf returns nil for a stream that is over. Its frames may have crossed our reset, and are no error.
func (c *Conn) streamOf(f http2.Frame) (*Stream, error) {
	id := f.Header().StreamID
	if id > c.latest || id%2 == 0 {
		return nil, errProtocol
	}
	if s := c.streams[id]; s != nil && s.err == nil {
		return s, nil
	}
	return nil, nil
}

func (c *Conn) receiveRequest(f *http2.MetaHeadersFrame) error {
	if f.StreamID%2 == 0 {
		return errProtocol
	}
	request, ok := decodeRequest(f)
	if !ok {
		return http2.StreamError{StreamID: f.StreamID, Code: http2.ErrCodeProtocol}
	}
	s, err := c.accept(f.StreamID, request)
	if err == nil {
		c.hooks.Request(s, request)
	}
	return err
}

func (c *Conn) accept(id uint32, request Head) (*Stream, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return nil, c.err
	}
	// A stream counts until it is closed, so a client that resets them quickly gets no more of them served at once.
	if id > c.lastKept || len(c.streams) >= c.maxStreams {
		return nil, http2.StreamError{StreamID: id, Code: http2.ErrCodeRefusedStream}
	}
	c.latest = id
	s := c.newStream(id)
	s.hasHead, s.bodyLeft, s.receivedEnd = true, request.Length, request.End
	return s, nil
}

// receiveHeaders takes a response's head, or trailers.
func (c *Conn) receiveHeaders(f *http2.MetaHeadersFrame) error {
	s, err := c.streamOf(f)
	switch {
	case s == nil && f.PseudoValue("method") != "": // a request with a number that was used before
		return errProtocol
	case s == nil:
		return err
	case s.receivedEnd:
		return s.violation(http2.ErrCodeStreamClosed)
	case s.hasHead:
		return s.receiveTrailer(f)
	}
	return s.receiveResponse(f)
}

func (c *Conn) receiveData(f *http2.DataFrame) error {
	c.received += int(f.Length)
	if c.received >= connWindow/2 {
		c.queued(c.writer.WriteWindowUpdate(0, uint32(c.received)))
		c.received = 0
	}
	s, err := c.streamOf(f)
	if s == nil {
		return err
	}
	return s.receiveData(f)
}

func (c *Conn) receiveReset(f *http2.RSTStreamFrame) error {
	s, err := c.streamOf(f)
	if s != nil {
		s.noteReset(http2.StreamError{StreamID: s.id, Code: f.ErrCode})
	}
	return err
}

// resetStream answers a frame that broke the rules of its stream, or a request that is refused.
func (c *Conn) resetStream(broken http2.StreamError) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return c.err
	}
	if c.isServer {
		c.latest = max(c.latest, broken.StreamID)
	}
	c.queued(c.writer.WriteRSTStream(broken.StreamID, broken.Code))
	if s := c.streams[broken.StreamID]; s != nil && s.err == nil {
		s.noteReset(broken)
	}
	return nil
}
