package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/chaos/chaos/faultproxy/internal/sqltext"
	"github.com/chaos/chaos/faultproxy/internal/wire"
)

const (
	serializationFailure = "serialization_failure"
	deadlock             = "deadlock"
	readOnly             = "read_only"
	tooManyConnections   = "too_many_connections"
	shutdown             = "shutdown"
)

var namedErrors = []wire.NamedError{
	{Name: serializationFailure, Fits: canConflict},
	{Name: deadlock, Fits: canConflict},
	{Name: readOnly, Fits: func(r *wire.Request) bool { return r.NeedsPrimary }},
	{Name: tooManyConnections, Fits: func(r *wire.Request) bool { return r.Role == wire.Login }},
	{Name: shutdown, Fits: func(*wire.Request) bool { return true }},
}

func canConflict(r *wire.Request) bool { return r.Works() && r.Role != wire.Wait }

var sqlState = regexp.MustCompile(`^[0-9A-Z]{5}$`)

func checkError(e wire.Error) error {
	switch {
	case !sqlState.MatchString(e.Code):
		return fmt.Errorf("sqlstate %q is not five digits or capital letters, such as 40001 or 55P03", e.Code)
	case e.Code < "03":
		return fmt.Errorf("sqlstate %s stands for success or a warning, not for an error", e.Code)
	case strings.ContainsRune(e.Message, 0):
		return errors.New("the message of a PostgreSQL error cannot hold a zero byte")
	}
	return nil
}

// serverError is an ErrorResponse. Of one that the server sent, only fatal and code are read.
type serverError struct {
	fatal                       bool // the server closes the connection after it
	code, message, detail, hint string
}

const queryCanceled = "57014"

var (
	timedOut  = &serverError{code: queryCanceled, message: "canceling statement due to statement timeout"}
	cancelled = &serverError{code: queryCanceled, message: "canceling statement due to user request"}
)

// wordError words an error as the server would for that statement, which is nil for a login.
func wordError(asked *wire.Error, s *sqltext.Statement) *serverError {
	switch asked.Name {
	case serializationFailure:
		if s.Role != wire.Commit {
			return &serverError{code: "40001", message: "could not serialize access due to concurrent update"}
		}
		return &serverError{
			code: "40001", message: "could not serialize access due to read/write dependencies among transactions",
			detail: "Reason code: Canceled on identification as a pivot, during commit attempt.",
			hint:   "The transaction might succeed if retried.",
		}
	case deadlock:
		return &serverError{code: "40P01", message: "deadlock detected", hint: "See server log for query details."}
	case readOnly:
		return &serverError{code: "25006", message: "cannot execute " + refusedCommand(s) + " in a read-only transaction"}
	case tooManyConnections:
		return &serverError{fatal: true, code: "53300", message: "sorry, too many clients already"}
	case shutdown:
		if s == nil {
			return &serverError{fatal: true, code: "57P03", message: "the database system is shutting down"}
		}
		return &serverError{fatal: true, code: "57P01", message: "terminating connection due to administrator command"}
	}
	fatal := s == nil || slices.ContainsFunc(fatalStates, func(prefix string) bool { return strings.HasPrefix(asked.Code, prefix) })
	return &serverError{fatal: fatal, code: asked.Code, message: cmp.Or(asked.Message, "error "+asked.Code+" injected by chaos")}
}

// fatalStates begin the codes with which the server ends a session.
var fatalStates = []string{"080", "25P03", "25P04", "28", "53300", "57P"}

// What the server names when it refuses a statement: the lock of a SELECT, or the kind of object.
var (
	lockOrSequence = regexp.MustCompile(`\bFOR (?:NO KEY |KEY )?(?:UPDATE|SHARE)\b|\b(?:NEXT|SET)VAL\b`)
	objectKind     = regexp.MustCompile(`^\w+ (?:(?:OR REPLACE|UNIQUE|UNLOGGED|TEMP|TEMPORARY) )*((?:MATERIALIZED |FOREIGN )?\w+)`)
)

func refusedCommand(s *sqltext.Statement) string {
	shape := strings.ToUpper(s.Shape)
	switch s.Command {
	case "SELECT":
		cause := lockOrSequence.FindString(shape)
		if strings.HasSuffix(cause, "VAL") {
			return strings.ToLower(cause) + "()"
		}
		return "SELECT " + cmp.Or(cause, "INTO")
	case "COPY":
		return "COPY FROM"
	case "TRUNCATE":
		return "TRUNCATE TABLE"
	case "CREATE", "ALTER", "DROP":
		if kind := objectKind.FindStringSubmatch(shape); kind != nil {
			return s.Command + " " + kind[1]
		}
	}
	return s.Command
}

func (e *serverError) body() string {
	severity := "ERROR"
	if e.fatal {
		severity = "FATAL"
	}
	var b strings.Builder
	for _, field := range []string{"S" + severity, "V" + severity, "C" + e.code, "M" + e.message, "D" + e.detail, "H" + e.hint} {
		if len(field) > 1 {
			b.WriteString(field + "\x00")
		}
	}
	return b.String() + "\x00"
}

func readError(body []byte) *serverError {
	e := &serverError{code: "XX000"}
	for field, rest := cutString(body); len(field) > 0; field, rest = cutString(rest) {
		switch value := field[1:]; field[0] {
		case 'S', 'V': // the first is translated, and PgBouncer sends no second
			e.fatal = e.fatal || string(value) == "FATAL" || string(value) == "PANIC"
		case 'C':
			if sqlState.Match(value) {
				e.code = string(value)
			}
		}
	}
	return e
}

// statuses go by a whole code, or else by its class. Any other error is the caller's own.
var statuses = map[string]int{
	"23": http.StatusConflict, "28": http.StatusUnauthorized, "42501": http.StatusForbidden, "3D": http.StatusNotFound,
	"08":    http.StatusServiceUnavailable, // connection
	"25006": http.StatusServiceUnavailable, // read-only
	"40":    http.StatusServiceUnavailable, // rolled back, to be tried again
	"53":    http.StatusServiceUnavailable, // out of resources
	"55P03": http.StatusServiceUnavailable, // lock timeout
	"57":    http.StatusServiceUnavailable, // shutting down
	"57014": http.StatusGatewayTimeout,
	"58":    http.StatusInternalServerError, "F0": http.StatusInternalServerError, "XX": http.StatusInternalServerError,
}

func (e *serverError) status() int {
	return cmp.Or(statuses[e.code], statuses[e.code[:2]], http.StatusBadRequest)
}
