// Package redis reads the calls of Redis and Valkey, in RESP2 and RESP3.
//
// It frames messages itself, because the parsers of the usual libraries hold a whole value in memory.
package redis

import (
	"sync/atomic"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// Protocol is Redis.
var Protocol = wire.Protocol{
	Name: "redis", Title: "Redis", Port: "6379", Schemes: []string{"redis", "valkey"}, TLSScheme: "rediss",
	MatchKeys: []string{"command", "key"},
	Errors:    namedErrors(), ErrorKey: "message", CheckError: checkError,
	NewServer: func() func(wire.Conn) error { return serve },
}

// session is what the two directions of a connection share.
type session struct {
	conn    wire.Conn
	pending wire.Queue[pending]
	// opaque is set once commands pass unread, so that replies can no longer be paired with them.
	opaque atomic.Bool
}

// pending is a command that awaits its reply.
type pending struct {
	call wire.Call
	name string
	spec spec
	// injected is the error line that takes the place of the server's reply.
	injected string
}

func serve(conn wire.Conn) error {
	if err := conn.Dial(); err != nil {
		return err
	}
	s := &session{conn: conn}
	conn.Relay(newRequestSide(s).run, (&replySide{session: s, pipe: conn.Replies()}).run)
	return nil
}
