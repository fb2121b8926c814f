package discover

import (
	"net"
	"regexp"

	"github.com/chaos/chaos/scenarios/runner/internal/intercept"
)

// Schemes for what a connection speaks, as a proxy's upstream has them.
const (
	rawTCP   = "tcp"
	http1    = "http"
	http2    = "h2c"
	postgres = "postgres"
	mysql    = "mysql"
	redis    = "redis"
	// handshake is TLS, around a protocol that is not known yet.
	handshake = "tls"
)

// signature is how the first bytes of a protocol look, once each byte is taken for one character.
type signature struct {
	scheme string
	start  *regexp.Regexp
}

var (
	callerSignatures = []signature{
		{handshake, regexp.MustCompile(`^\x16\x03`)},
		{http2, regexp.MustCompile(`^PRI \* HTTP/2\.0\r\n`)},
		{http1, regexp.MustCompile(`^[A-Z]+ \S+ HTTP/1\.[01]\r?\n`)},
		// A length, and then version 3 or one of the requests to cancel or to encrypt.
		{postgres, regexp.MustCompile(`(?s)^\x00\x00..(\x00\x03\x00.|\x04\xd2\x16[\x2e-\x30])`)},
		{redis, regexp.MustCompile(`^\*\d+\r\n\$\d+\r\n`)},
	}
	serverSignatures = []signature{
		// The first packet, with version 10 and the server's name, or with an error.
		{mysql, regexp.MustCompile(`(?s)^..\x00\x00(\x0a[ -~]+\x00|\xff)`)},
	}
)

// schemeOf is empty for a side that only hung up.
func schemeOf(first []byte, signatures []signature) string {
	if len(first) == 0 {
		return ""
	}
	characters := make([]rune, len(first))
	for i, b := range first {
		characters[i] = rune(b)
	}
	for _, s := range signatures {
		if s.start.MatchString(string(characters)) {
			return s.scheme
		}
	}
	return rawTCP
}

// openingSize holds the longest request line that common servers accept.
const openingSize = 16 << 10

// opening is a connection whose first bytes can be looked at before they are read.
type opening struct {
	net.Conn
	// arrived is closed once first is set. It is empty if the connection ended in silence.
	arrived       chan struct{}
	first, unread []byte
	err           error
}

func open(conn net.Conn) *opening {
	o := &opening{Conn: conn, arrived: make(chan struct{})}
	go func() {
		defer close(o.arrived)
		buffer := make([]byte, openingSize)
		n, err := conn.Read(buffer)
		o.first, o.unread, o.err = buffer[:n], buffer[:n], err
	}()
	return o
}

func (o *opening) Read(p []byte) (int, error) {
	<-o.arrived
	if len(o.unread) > 0 {
		n := copy(p, o.unread)
		o.unread = o.unread[n:]
		return n, nil
	}
	if o.err != nil {
		return 0, o.err
	}
	return o.Conn.Read(p)
}

func (o *opening) CloseWrite() error { return intercept.CloseWrite(o.Conn) }

// sniff waits for either side to speak, and tells the protocol.
func sniff(caller, server *opening) string {
	select {
	case <-caller.arrived:
		return schemeOf(caller.first, callerSignatures)
	case <-server.arrived:
		return schemeOf(server.first, serverSignatures)
	}
}
