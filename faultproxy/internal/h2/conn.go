// Package h2 is one end of an HTTP/2 connection, as a proxy needs it. Package http2 reads and writes the frames.
// This one keeps the streams and their flow control, and shows what net/http keeps to itself: GOAWAY, PING, the
// codes of resets and the order of headers.
package h2

import (
	"bufio"
	"bytes"
	"io"
	"math"
	"sync"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

// The protocol's own defaults and limits.
const (
	defaultWindow = 65_535
	frameSize     = 16 << 10
	tableSize     = 4 << 10
	maxWindow     = math.MaxInt32
	maxStreamID   = math.MaxInt32
)

const (
	// streamWindow bounds what one stream holds unread, and lets it carry 10 MB/s over a round trip of 100 ms.
	streamWindow = 1 << 20
	// connWindow is given back as data arrives, not as it is read, so that held streams never starve the others.
	connWindow    = 1 << 30
	maxHeaderSize = 1 << 20 // as on HTTP/1
)

// Conn is one end of a connection. Receive and Send must each run in a goroutine.
type Conn struct {
	hooks    Hooks
	isServer bool
	source   *bufio.Reader
	reader   *http2.Framer
	target   io.Writer
	greeted  chan struct{}

	mu      sync.Mutex
	err     error // why it ended
	streams map[uint32]*Stream
	latest  uint32 // the highest stream that was opened
	// lastKept is the highest stream that a GOAWAY, sent or received, leaves to be served.
	lastKept  uint32
	goingAway bool

	maxStreams    int
	hasSettings   bool  // of the peer
	initialWindow int64 // of the peer's streams
	sendWindow    int64
	received      int // bytes of connWindow that have not been given back

	outbox
	writer      *http2.Framer // into the outbox
	encoder     *hpack.Encoder
	headerBlock bytes.Buffer

	lastSent time.Time              // of a part of a message
	pings    map[Ping]chan struct{} // ours that await their answer
}

// Hooks are a connection's events. Those of a server must return quickly.
type Hooks struct {
	// Request gets each new stream of a server, and must see that it is closed.
	Request func(*Stream, Head)
	// Finished counts the closed streams of a server, once their last frames have been written.
	Finished func(streams int)
	// Keepalive gets each PING on a quiet server, and returns true if it will call AnswerPing for it.
	Keepalive func(Ping) bool
	// GoAway gets the notices that a client receives, before any later frame is read.
	GoAway func(GoAway)
}

// NewServer takes a connection from its first byte, which is that of the client's preface.
func NewServer(from *bufio.Reader, to io.Writer, hooks Hooks) *Conn {
	// With so many, held streams do not make a caller queue, which would pass for a bulkhead.
	const maxStreams = 10_000
	c := newConn(from, to, hooks)
	c.isServer, c.maxStreams = true, maxStreams
	c.greet(http2.Setting{ID: http2.SettingMaxConcurrentStreams, Val: maxStreams})
	return c
}

// NewClient takes a connection on which nothing has been sent.
func NewClient(from *bufio.Reader, to io.Writer, hooks Hooks) *Conn {
	c := newConn(from, to, hooks)
	c.maxStreams = 1 // until the server tells its limit
	c.unsent.WriteString(http2.ClientPreface)
	c.greet(http2.Setting{ID: http2.SettingEnablePush, Val: 0})
	return c
}

func newConn(from *bufio.Reader, to io.Writer, hooks Hooks) *Conn {
	c := &Conn{
		hooks: hooks, source: from, target: to, streams: map[uint32]*Stream{}, pings: map[Ping]chan struct{}{},
		greeted: make(chan struct{}), lastKept: maxStreamID, initialWindow: defaultWindow, sendWindow: defaultWindow,
	}
	c.filled.L, c.room.L = &c.mu, &c.mu
	c.reader = http2.NewFramer(nil, from)
	c.reader.ReadMetaHeaders, c.reader.MaxHeaderListSize = hpack.NewDecoder(tableSize, nil), maxHeaderSize
	c.reader.SetMaxReadFrameSize(frameSize)
	c.reader.SetReuseFrames()
	c.writer, c.encoder = http2.NewFramer(&c.unsent, nil), hpack.NewEncoder(&c.headerBlock)
	return c
}

func (c *Conn) greet(own http2.Setting) {
	c.queued(c.writer.WriteSettings(own,
		http2.Setting{ID: http2.SettingInitialWindowSize, Val: streamWindow},
		http2.Setting{ID: http2.SettingMaxHeaderListSize, Val: maxHeaderSize},
	))
	c.queued(c.writer.WriteWindowUpdate(0, connWindow-defaultWindow))
}

// Open sends a client's request. It returns nil if the connection takes no more streams, for now or for good.
func (c *Conn) Open(request Head) *Stream {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil || c.goingAway || c.latest == maxStreamID || len(c.streams) >= c.maxStreams {
		return nil
	}
	c.latest = (c.latest + 1) | 1 // a client's streams are odd
	s := c.newStream(c.latest)
	s.method = request.Method
	s.writeHead(request)
	return s
}

// Greeted is closed once the peer's first settings are in force, or the connection has ended.
func (c *Conn) Greeted() <-chan struct{} { return c.greeted }

// Ended reports whether the connection has failed, or has served its last stream.
func (c *Conn) Ended() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err != nil
}

// end fails every stream, and lets Send return once it has written what is left.
func (c *Conn) end(err error) {
	if c.err != nil {
		return
	}
	c.err = err
	if !c.hasSettings {
		close(c.greeted)
	}
	for _, s := range c.streams {
		s.fail(err)
	}
	for _, answered := range c.pings {
		close(answered)
	}
	clear(c.pings)
	c.filled.Signal()
}
