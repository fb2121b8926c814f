package faultproxy

import (
	"time"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// Call is a snapshot of one HTTP exchange, one statement to a database or, on TCP, one connection. A TLS handshake
// that a fault hit is also a call, with no Method. Times are zero for what has not happened. Its slices are shared
// and must not be changed.
type Call struct {
	ID       uint64   `json:"id"`              // from 1, unique within the proxy
	Stage    Stage    `json:"stage"`           // the latest thing that happened
	Conn     uint64   `json:"conn"`            // the caller's connection, from 1
	Reused   bool     `json:"reused,omitzero"` // the connection had carried an earlier call
	Protocol Protocol `json:"protocol"`

	Method string `json:"method,omitzero"`
	Host   string `json:"host,omitzero"`   // as the caller asked for it
	Path   string `json:"path,omitzero"`   // with the query, as sent
	Header Header `json:"header,omitzero"` // the request's; it may hold credentials
	// Statement takes the place of the four fields above in a call to a database.
	Statement *Statement `json:"statement,omitzero"`
	// BodyHash is a hash of the request body, the same in every process. It is 0 if the body is empty or was not read to its end.
	BodyHash uint64 `json:"body_hash,omitzero,string"`
	// Markers are the distinct tokens in the request's head and body that start with [Config.Marker], in lower case: up
	// to 1,000 runs of hex digits and dashes, each cut at 36 characters. Those of the body are complete only at Ended.
	Markers []string `json:"markers,omitzero"`
	// Content is the start of the request's body, or of a statement and its parameters; see [Config.KeepContent].
	Content []byte `json:"-"`

	Start     time.Time `json:"start"`              // the request's head arrived, or the connection was accepted
	Forwarded time.Time `json:"forwarded,omitzero"` // it went to the upstream or stub; on TCP, the upstream accepted
	Answered  time.Time `json:"answered,omitzero"`  // the upstream's response headers arrived
	Responded time.Time `json:"responded,omitzero"` // response headers went to the caller
	End       time.Time `json:"end,omitzero"`       // with the outcome HungUp, the moment when the caller left

	Status         int           `json:"status,omitzero"`          // given to the caller; 0 if none was
	UpstreamStatus int           `json:"upstream_status,omitzero"` // given by the upstream or stub; 0 if none was
	GRPC           Code          `json:"grpc,omitzero"`            // given to the caller
	UpstreamGRPC   Code          `json:"upstream_grpc,omitzero"`   // given by the upstream
	RetryAfter     time.Duration `json:"retry_after,omitzero"`     // given to the caller; a date counts from Responded
	BytesUp        int64         `json:"bytes_up,omitzero"`        // of body, or on TCP all, from the caller
	BytesDown      int64         `json:"bytes_down,omitzero"`      // of body, or on TCP all, to the caller
	// ReadUp and ReadDown are the bytes of a TCP connection that the proxy took in, with those that a fault threw away.
	ReadUp   int64 `json:"read_up,omitzero"`
	ReadDown int64 `json:"read_down,omitzero"`

	// A database's answer is given in Status as the HTTP status that corresponds to it. ErrorCode is its error in
	// its own terms, such as "40001". Effect is "applied" or "none" where it shows whether a write changed anything.
	ErrorCode string `json:"error_code,omitzero"`
	Effect    string `json:"effect,omitzero"`
	// Unseen tells why calls may from now on go round the proxy, or pass it unread.
	Unseen string `json:"unseen,omitzero"`

	Outcome Outcome `json:"outcome,omitzero"` // empty until it ends
	Cause   string  `json:"cause,omitzero"`   // what went wrong, for UpstreamError and Rejected

	// Hits has one entry for each fault that acted on the call, in order. A connection keeps its latest 32.
	Hits []Hit `json:"hits,omitzero"`
	// Holds lists the times when a fault kept the call waiting, in order. Only the last can be open, and it is the
	// subject of the stages Held and Released. A connection keeps its latest 32.
	Holds []Hold `json:"holds,omitzero"`
}

// Statement is what a database was asked, without its literals and parameters.
type Statement struct {
	Command string `json:"command,omitzero"` // its verb in upper case, such as SELECT or INCR
	Shape   string `json:"shape"`            // its text with ? for each value
	Key     string `json:"key,omitzero"`     // the shape of its first key, such as session:?
	// Role is "read", "write", "idempotent_write", "commit", "wait", "login" or "housekeeping".
	Role string `json:"role"`
	// Transaction numbers the transactions of its connection from 1. It is 0 outside of one.
	Transaction uint32 `json:"transaction,omitzero"`

	request *wire.Request // for Match; nil in a call that came from another process
}

// Stage is a point in a call's life at which the observer hears of it.
type Stage string

// A call begins once and ends once. The other stages come any number of times in between.
const (
	Began    Stage = "began"
	Faulted  Stage = "faulted"  // Hits has a new last entry
	Held     Stage = "held"     // Holds has a new last entry
	Released Stage = "released" // the last hold is over, and the call goes on
	Ended    Stage = "ended"
)

// Outcome is how a call ended.
type Outcome string

// The outcomes.
const (
	// Completed means that the caller got a whole answer, injected or not. On TCP it means that the peers ended
	// the connection while no fault held it.
	Completed     Outcome = "completed"
	HungUp        Outcome = "hung_up"        // the caller left, or cancelled the stream, before that
	Dropped       Outcome = "dropped"        // a fault cut it
	UpstreamError Outcome = "upstream_error" // the upstream could not be reached, or broke off
	Rejected      Outcome = "rejected"       // the request was malformed, or for a host that is not listed
	Shutdown      Outcome = "shutdown"       // the proxy was closed
)

// Hit records that a fault acted on a call.
type Hit struct {
	Fault string    `json:"fault"` // its ID
	Time  time.Time `json:"time"`  // when it first did
}

// Hold is a time during which a fault kept a call waiting. On TCP it starts when bytes that were really sent begin to wait.
type Hold struct {
	Fault  string    `json:"fault"`  // its ID
	Effect string    `json:"effect"` // "latency", "hang", "tls", or "blackhole", which a silent connection is too
	Start  time.Time `json:"start"`
	// Released is when the call went on. It stays zero if the call ended while it was held.
	Released time.Time `json:"released,omitzero"`
}
