package mysql

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// The errors that the proxy treats specially.
const (
	tooManyConnections = 1040
	shuttingDown       = 1053
	lockWaitTimeout    = 1205
	deadlock           = 1213
	readOnly           = 1290
	interrupted        = 1317
	mariaDBTimeout     = 1969
	mySQLTimeout       = 3024
	// progressReport is no error: MariaDB sends it while a statement runs.
	progressReport = math.MaxUint16
)

// serverError is an error in the server's words.
type serverError struct {
	code              uint16
	sqlState, message string
	status            int
}

// serverErrors are those that mean more than a mistake of the caller's. Drivers pick an exception by the SQLSTATE.
var serverErrors = []serverError{
	{1020, "HY000", "Record has changed since last read", http.StatusServiceUnavailable},
	{1021, "HY000", "Disk full", http.StatusServiceUnavailable},
	{tooManyConnections, "08004", "Too many connections", http.StatusServiceUnavailable},
	{1044, "42000", "Access denied to database", http.StatusForbidden},
	{1045, "28000", "Access denied", http.StatusUnauthorized},
	{1047, "08S01", "Unknown command", http.StatusServiceUnavailable}, // from a Galera node that has lost its quorum
	{shuttingDown, "08S01", "Server shutdown in progress", http.StatusServiceUnavailable},
	{1062, "23000", "Duplicate entry", http.StatusConflict},
	{1114, "HY000", "The table is full", http.StatusServiceUnavailable},
	{1203, "42000", "User already has more than 'max_user_connections' active connections", http.StatusServiceUnavailable},
	{lockWaitTimeout, "HY000", "Lock wait timeout exceeded; try restarting transaction", http.StatusServiceUnavailable},
	{deadlock, "40001", "Deadlock found when trying to get lock; try restarting transaction", http.StatusServiceUnavailable},
	{1226, "42000", "User has exceeded a resource limit", http.StatusTooManyRequests},
	{readOnly, "HY000", "The MySQL server is running with the --read-only option so it cannot execute this statement", http.StatusServiceUnavailable},
	{interrupted, "70100", "Query execution was interrupted", http.StatusGatewayTimeout},
	{1451, "23000", "Cannot delete or update a parent row: a foreign key constraint fails", http.StatusConflict},
	{1452, "23000", "Cannot add or update a child row: a foreign key constraint fails", http.StatusConflict},
	{1836, "HY000", "Running in read-only mode", http.StatusServiceUnavailable},
	{1927, "70100", "Connection was killed", http.StatusServiceUnavailable},
	{mariaDBTimeout, "70100", "Query execution was interrupted (max_statement_time exceeded)", http.StatusGatewayTimeout},
	{mySQLTimeout, "HY000", "Query execution was interrupted, maximum statement execution time exceeded", http.StatusGatewayTimeout},
}

var names = []struct {
	wire.NamedError
	code uint16
}{
	{wire.NamedError{Name: "deadlock", Fits: mayLock}, deadlock},
	{wire.NamedError{Name: "lock_wait_timeout", Fits: mayLock}, lockWaitTimeout},
	{wire.NamedError{Name: "read_only", Fits: func(r *wire.Request) bool { return r.NeedsPrimary }}, readOnly},
	{wire.NamedError{Name: "too_many_connections", Fits: func(r *wire.Request) bool { return r.Role == wire.Login }}, tooManyConnections},
	{wire.NamedError{Name: "shutdown"}, shuttingDown},
}

// mayLock spares a plain read outside a transaction, which waits for no row.
func mayLock(r *wire.Request) bool {
	return r.Works() && (r.Role != wire.Read || r.NeedsPrimary || r.Transaction != 0)
}

func namedErrors() []wire.NamedError {
	var named []wire.NamedError
	for _, name := range names {
		named = append(named, name.NamedError)
	}
	return named
}

func checkError(e wire.Error) error {
	// Numbers from 2000 to 2999 are those that drivers give their own errors.
	if code, _ := strconv.Atoi(e.Code); code < 1000 || code >= progressReport || code/1000 == 2 {
		return fmt.Errorf("code %s is not one that a MySQL server sends: those are from 1000 to 1999 and from 3000 up; for a lost connection use drop", e.Code)
	}
	return nil
}

func errorNumbered(code uint16, otherwise int) serverError {
	for _, known := range serverErrors {
		if known.code == code {
			return known
		}
	}
	return serverError{code, "HY000", "Injected by chaos", otherwise}
}

func (s *session) errorFor(fault *wire.Error) serverError {
	code, _ := strconv.ParseUint(fault.Code, 10, 16) // checkError has seen it
	for _, name := range names {
		if name.Name == fault.Name {
			code = uint64(name.code)
		}
	}
	e := errorNumbered(uint16(code), http.StatusInternalServerError)
	if s.mariaDB {
		e.message = strings.Replace(e.message, "MySQL", "MariaDB", 1)
	}
	e.message = cmp.Or(fault.Message, e.message)
	return e
}

func (e serverError) payload() []byte {
	return append(binary.LittleEndian.AppendUint16([]byte{errorMarker}, e.code), "#"+e.sqlState+e.message...)
}

func (e serverError) result() wire.Result {
	return wire.Result{Status: e.status, Code: strconv.Itoa(int(e.code)), GaveUp: e.status == http.StatusGatewayTimeout}
}

// failure is the result for an error that the server sent.
func failure(code uint16) wire.Result { return errorNumbered(code, http.StatusBadRequest).result() }

func errorCode(payload []byte) (code uint16, isError bool) {
	if len(payload) < 3 || payload[0] != errorMarker {
		return 0, false
	}
	return binary.LittleEndian.Uint16(payload[1:]), true
}
