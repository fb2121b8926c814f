package frames

import (
	"bufio"
	"encoding/binary"
	"io"
	"sync"

	"golang.org/x/net/http2"
)

// Client is what an HTTP/2 client reads and writes in place of its connection. It changes no frame.
type Client struct {
	reader
	writer
	onGoAway func(GoAway)

	pings sync.Map // by their Ping, the channels of those that are not yet answered
}

// NewClient calls onGoAway before a GOAWAY can be read.
func NewClient(server io.ReadWriter, onGoAway func(GoAway)) *Client {
	c := &Client{writer: writer{target: server, preface: len(http2.ClientPreface)}, onGoAway: onGoAway}
	c.reader = reader{source: bufio.NewReader(server), inspect: c.inspect}
	return c
}

func (c *Client) inspect(h http2.FrameHeader, _ []byte) []byte {
	switch {
	case h.Type == http2.FrameGoAway:
		_, payload := c.peek(h)
		c.noteGoAway(payload)
	case h.Type == http2.FramePing && h.Flags.Has(http2.FlagPingAck):
		_, payload := c.peek(h)
		c.noteAnswer(payload)
	}
	return nil
}

func (c *Client) noteGoAway(payload []byte) {
	const fixedPart = 8 // the last stream and the code
	if len(payload) >= fixedPart {
		c.onGoAway(GoAway{
			Advance: binary.BigEndian.Uint32(payload)&maxStream == maxStream,
			Code:    http2.ErrCode(binary.BigEndian.Uint32(payload[4:])),
			Debug:   string(payload[fixedPart:]),
		})
	}
}

func (c *Client) noteAnswer(payload []byte) {
	if len(payload) != len(Ping{}) {
		return
	}
	answered, isOurs := c.pings.LoadAndDelete(Ping(payload))
	if isOurs {
		close(answered.(chan struct{}))
	}
}

// Ping sends a PING, and returns a channel that is closed when the server answers it.
func (c *Client) Ping(data Ping) <-chan struct{} {
	answered, _ := c.pings.LoadOrStore(data, make(chan struct{}))
	_ = c.insert(func(f *http2.Framer) error { return f.WritePing(false, data) }) // a failure shows at the next read
	return answered.(chan struct{})
}
