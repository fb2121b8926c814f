package h2

import (
	"net"
	"time"

	"golang.org/x/net/http2"
)

// A PING that follows data sooner than this is gRPC measuring the link to the proxy, and is no keepalive.
const quietTime = 100 * time.Millisecond

// GoAway is a server's notice that it is ending the connection.
type GoAway struct {
	Code  http2.ErrCode
	Debug string
	// Advance marks a first notice, after which streams that are already on their way are still served.
	Advance bool
}

// Ping is what a PING carries, and its answer repeats.
type Ping [8]byte

// GoAway tells the client to open no more streams, and returns once that is written. Those that have arrived are
// still served.
func (c *Conn) GoAway(notice GoAway) {
	c.mu.Lock()
	if !notice.Advance {
		c.lastKept = min(c.lastKept, c.latest)
	}
	if c.err == nil {
		c.queued(c.writer.WriteGoAway(c.lastKept, notice.Code, []byte(notice.Debug)))
	}
	c.mu.Unlock()
	c.Drain()
}

func (c *Conn) receiveGoAway(f *http2.GoAwayFrame) {
	if c.isServer {
		return // a client that says so will close the connection itself
	}
	c.hooks.GoAway(GoAway{Code: f.ErrCode, Debug: string(f.DebugData()), Advance: f.LastStreamID == maxStreamID})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.goingAway, c.lastKept = true, min(c.lastKept, f.LastStreamID)
	for id, s := range c.streams {
		if id > c.lastKept {
			s.fail(http2.StreamError{StreamID: id, Code: http2.ErrCodeRefusedStream})
		}
	}
	c.endIfSpent()
}

// endIfSpent ends a client that has no stream left after the final GOAWAY.
func (c *Conn) endIfSpent() {
	if c.lastKept < maxStreamID && len(c.streams) == 0 {
		c.end(net.ErrClosed)
	}
}

// Ping sends a PING. The channel is closed when the peer answers it, or the connection ends.
func (c *Conn) Ping(data Ping) <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	answered := c.pings[data]
	if answered == nil {
		answered = make(chan struct{})
	}
	if c.err != nil {
		close(answered)
		return answered
	}
	c.pings[data] = answered
	c.queued(c.writer.WritePing(false, data))
	return answered
}

// AnswerPing answers a PING that the Keepalive hook took.
func (c *Conn) AnswerPing(data Ping) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.queued(c.writer.WritePing(true, data))
	}
}

func (c *Conn) receivePing(f *http2.PingFrame) {
	if f.IsAck() {
		c.noteAnswer(f.Data)
		return
	}
	taken := c.isServer && c.isQuiet() && c.hooks.Keepalive(f.Data)
	if !taken {
		c.AnswerPing(f.Data)
	}
}

func (c *Conn) noteAnswer(data Ping) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if answered := c.pings[data]; answered != nil {
		close(answered)
		delete(c.pings, data)
	}
}

func (c *Conn) isQuiet() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Since(c.lastSent) >= quietTime
}

func (c *Conn) receiveSettings(f *http2.SettingsFrame) error {
	if f.IsAck() {
		return nil
	}
	if !c.hasSettings {
		c.hasSettings = true
		close(c.greeted)
		if !c.isServer {
			c.maxStreams = maxStreamID // unless they say otherwise
		}
	}
	if err := f.ForeachSetting(c.apply); err != nil {
		return err
	}
	c.queued(c.writer.WriteSettingsAck())
	return nil
}

func (c *Conn) apply(setting http2.Setting) error {
	if err := setting.Valid(); err != nil {
		return err
	}
	switch {
	case setting.ID == http2.SettingHeaderTableSize:
		c.encoder.SetMaxDynamicTableSize(setting.Val)
	case setting.ID == http2.SettingMaxConcurrentStreams && !c.isServer:
		c.maxStreams = int(min(setting.Val, maxStreamID))
	case setting.ID == http2.SettingInitialWindowSize:
		c.initialWindow = int64(setting.Val)
		c.room.Broadcast()
	}
	return nil
}

func (c *Conn) receiveWindowUpdate(f *http2.WindowUpdateFrame) error {
	defer c.room.Broadcast()
	if f.StreamID == 0 {
		c.sendWindow += int64(f.Increment)
		if c.sendWindow > maxWindow {
			return http2.ConnectionError(http2.ErrCodeFlowControl)
		}
		return nil
	}
	s, err := c.streamOf(f)
	if s == nil {
		return err
	}
	s.credit += int64(f.Increment)
	if s.sendWindow() > maxWindow {
		return s.violation(http2.ErrCodeFlowControl)
	}
	return nil
}
