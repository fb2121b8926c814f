// Package mysql reads the calls of MySQL and MariaDB.
//
// It frames packets itself, because the usual libraries are whole clients or servers, which end the login and
// hold a whole result in memory.
package mysql

import (
	"errors"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// Protocol is MySQL.
var Protocol = wire.Protocol{
	Name: "mysql", Title: "MySQL", Port: "3306", Schemes: []string{"mysql", "mysql2", "mariadb"},
	Security:  securityOf,
	MatchKeys: []string{"query", "transaction"},
	Errors:    namedErrors(), ErrorKey: "code", CheckError: checkError,
	TimesStatements: true,
	NewServer:       func() func(wire.Conn) error { return new(server).serve },
}

// securities are the values of the drivers' options for TLS, in lower case.
var securities = map[string]wire.Security{
	"disabled": wire.Plain, "disable": wire.Plain, "false": wire.Plain,
	"required": wire.Required, "skip-verify": wire.Required, "trust": wire.Required,
	"verify_ca": wire.Verified, "verify_identity": wire.Verified, "verify-ca": wire.Verified, "verify-full": wire.Verified, "true": wire.Verified,
}

func securityOf(u *url.URL) (wire.Security, error) {
	security := wire.Mirrored
	for name, values := range u.Query() {
		switch strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name)) {
		case "sslmode", "tls":
			if asked, known := securities[strings.ToLower(values[0])]; known {
				security = asked
			}
		case "socket", "socketpath", "unixsocket", "localsocket":
			return 0, errors.New("upstream names a Unix socket, which would lead callers round the proxy; remove that option")
		}
	}
	return security, nil
}

// server is what the connections of one proxy share.
type server struct {
	// slowed holds the *slowCall of each connection id, for KILL QUERY to find.
	slowed sync.Map
}

// session is one connection. As on the server, its commands take turns: whichever direction holds the turn may
// use the fields below it.
type session struct {
	server *server
	conn   wire.Conn
	// Capabilities are those that both sides have.
	capabilities
	id      uint32
	mariaDB bool

	// sent is the command whose reply comes next.
	sent atomic.Pointer[exchange]
	// sequenceShift is what to add to the numbers of the login's packets on their way to the server. Asking for TLS
	// takes a packet, so they differ where only one side has it.
	sequenceShift atomic.Int32
	// uploading is set while the caller sends a file for LOAD DATA LOCAL.
	uploading atomic.Bool
	// opaque is set once commands pass unread.
	opaque atomic.Bool

	turn        chan struct{} // holds a token while no command is under way
	status      serverStatus
	transaction transaction
	prepared    map[uint32]*prepared
}

func (v *server) serve(conn wire.Conn) error {
	s := &session{server: v, conn: conn, turn: make(chan struct{}, 1), prepared: map[uint32]*prepared{}}
	err := s.logIn()
	switch {
	case errors.Is(err, wire.ErrUnreadable):
		conn.Relay(func() error { return err }, func() error { return err })
	case err == nil:
		conn.Relay(s.readRequests, s.readReplies)
	default:
		return err
	}
	return nil
}

// takeTurn waits until the reply to the previous command is complete.
func (s *session) takeTurn() error { return s.conn.Await(s.turn) }

func (s *session) endTurn() { s.turn <- struct{}{} }
