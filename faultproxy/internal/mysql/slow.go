package mysql

import (
	"net/http"
	"regexp"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/chaos/chaos/faultproxy/internal/sqltext"
	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// slowCall is a call that a slow fault holds.
type slowCall struct {
	wire.Call
	killed atomic.Bool
}

// slowDown holds a call as a busy server would: until it is done, timed out or killed.
func (s *session) slowDown(x *exchange) error {
	timeout, code, err := s.timeoutOf(x)
	if err != nil {
		return err
	}
	slow := &slowCall{Call: x.call}
	s.server.slowed.Store(s.id, slow)
	defer s.server.slowed.Delete(s.id)
	stopped, err := x.call.Slow(timeout)
	if slow.killed.Load() {
		code = interrupted
	}
	if stopped {
		x.injected = new(errorNumbered(code, http.StatusGatewayTimeout))
	}
	return err
}

// A statement may carry a timeout of its own, which is how JDBC's setQueryTimeout works on MariaDB.
var (
	mariaDBOwnTimeout = regexp.MustCompile(`(?is)^SET\s+STATEMENT\b.*?\bmax_statement_time\s*=\s*([\d.]+)`)
	mySQLOwnTimeout   = regexp.MustCompile(`(?is)/\*\+.*?\bmax_execution_time\s*[(=]\s*(\d+)`)
)

// timeoutOf returns the statement's timeout, or 0, and the error that the server gives when it fires. The server is
// asked, since the setting may be global, the user's or the session's.
func (s *session) timeoutOf(x *exchange) (timeout time.Duration, code uint16, err error) {
	setting, own, unit := "max_statement_time", mariaDBOwnTimeout.FindStringSubmatch(x.query.Content), time.Second
	code = mariaDBTimeout
	if !s.mariaDB {
		setting, own, unit = "max_execution_time", mySQLOwnTimeout.FindStringSubmatch(x.query.Comments), time.Millisecond
		code = mySQLTimeout
		if x.request.Command != "SELECT" {
			return 0, code, nil // MySQL times nothing else
		}
	}
	var value string
	if own != nil {
		value = own[1]
	} else {
		value, err = s.ask("SELECT @@" + setting)
	}
	amount, _ := strconv.ParseFloat(value, 64) // a server without the setting has no timeout
	return time.Duration(amount * float64(unit)), code, err
}

var killQuery = regexp.MustCompile(`(?i)^KILL\s+(?:HARD\s+|SOFT\s+)?QUERY\s+(\d+)$`)

// cancelKilled stops the slowed calls that a query kills, which the server does not know of.
func (v *server) cancelKilled(query sqltext.Query) {
	for _, statement := range query.Statements {
		if statement.Command != "KILL" {
			continue
		}
		if found := killQuery.FindStringSubmatch(statement.Text); found != nil {
			id, _ := strconv.ParseUint(found[1], 10, 32) // no connection has a larger one
			if slow, held := v.slowed.Load(uint32(id)); held {
				slow.(*slowCall).killed.Store(true)
				slow.(*slowCall).Cancel()
			}
		}
	}
}
