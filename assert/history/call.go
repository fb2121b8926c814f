package history

import (
	"net/http"
	"time"
)

// Call is one exchange through a proxy: a request and its answer, or a statement and its result. On a TCP proxy it
// is one connection.
type Call struct {
	// Head tells what was asked. It is never nil. Equal heads are shared: do not change one.
	*Head `json:"head"`
	// Requests are the IDs of the requests that it names in a header, its path or its body.
	Requests []int `json:"requests,omitempty"`
	// Conn identifies the caller's connection within its proxy and replica.
	Conn uint64 `json:"conn"`
	// Worker is the ID of the process that opened that connection. It is 0 where that is not known, and where the
	// scenario's services are one process in all.
	Worker int `json:"worker,omitempty"`
	// BodyHash is equal for equal bodies.
	BodyHash uint64 `json:"body_hash,omitempty"`
	// IdempotencyKey is a hash of that header's value, or 0 without one.
	IdempotencyKey uint64 `json:"idempotency_key,omitempty"`

	Start Time `json:"start"`
	// End is when the answer was complete, the caller hung up or the call was cut.
	End     Time    `json:"end,omitempty"`
	Outcome CallEnd `json:"outcome"`
	// Reused means that its connection had carried a call before.
	Reused bool `json:"reused,omitempty"`
	// TracedOnly means that Requests is known from trace headers alone: the call did not carry ${request.id}.
	TracedOnly bool `json:"traced_only,omitempty"`
	// Forwarded means that it was sent to the upstream or the stub.
	Forwarded bool `json:"forwarded,omitempty"`
	// Status is what the caller was told and UpstreamStatus what the upstream said; 0 is nothing.
	// The answer of any other protocol is given as the HTTP status that corresponds to it.
	Status         int16 `json:"status,omitempty"`
	UpstreamStatus int16 `json:"upstream_status,omitempty"`
	// Effect tells whether a write or a commit changed anything, where the upstream's answer shows that.
	Effect Effect `json:"effect,omitempty"`
	// Transaction numbers the transactions of its connection from 1. It is 0 outside of one. The writes of a
	// transaction last only if it has a Commit that was Applied.
	Transaction uint32 `json:"transaction,omitempty"`

	// Trouble is nil for a call that nothing unusual happened to.
	Trouble *Trouble `json:"trouble,omitempty"`
}

// Head is where a call went and what it asked for. On TCP only Proxy and Replica are set.
type Head struct {
	Proxy   string `json:"proxy"`
	Replica string `json:"replica,omitempty"`
	Method  string `json:"method,omitempty"`
	// Host is the host that the caller asked for.
	Host string `json:"host,omitempty"`
	// Path includes the query.
	Path string `json:"path,omitempty"`
	GRPC bool   `json:"grpc,omitempty"`
	// Header has a placeholder for trace ids and the idempotency key, and its credentials are masked.
	Header http.Header `json:"header,omitempty"`
	// HeaderLost means that Header was not kept, because the run had used up its memory for heads.
	HeaderLost bool `json:"header_lost,omitempty"`
	// Statement takes the place of Method, Host, Path and Header in a call to a database.
	Statement *Statement `json:"statement,omitempty"`
}

// Statement is what a database was asked, without its literals and parameters.
type Statement struct {
	// Command is its verb in upper case, such as SELECT or INCR.
	Command string `json:"command,omitempty"`
	// Shape is its text with ? for each value: "UPDATE stock SET count = ? WHERE id = ?".
	Shape string `json:"shape"`
	// Key is the shape of the first key that it names, in a store that has keys: "session:?".
	Key  string `json:"key,omitempty"`
	Role Role   `json:"role"`
}

// Effect tells whether a call changed anything. It is empty where the wire does not tell.
type Effect string

// The effects of a call.
const (
	Applied  Effect = "applied"
	NoEffect Effect = "none" // it never arrived, was turned away, or met no rows
)

// Trouble is what faults or the upstream did to a call.
type Trouble struct {
	// Faults are the IDs of the faults that hit it.
	Faults []int `json:"faults,omitempty"`
	// Holds are the times when a fault kept it waiting. A TCP connection can have many.
	Holds []Hold `json:"holds,omitempty"`
	// RetryAfter is the wait that its answer asked for.
	RetryAfter time.Duration `json:"retry_after,omitempty"`
	// Error is the cause of an UpstreamError.
	Error string `json:"error,omitempty"`
	// Code is the error that a database gave the caller, in its own terms: "40001", "READONLY".
	Code string `json:"code,omitempty"`
}

// Hold is a time in which a fault stalled or delayed a call. It ends when the fault lets go or the call ends.
type Hold struct {
	Span
	// Released means that the fault let go; otherwise the call ended first, or is still held.
	Released bool `json:"released,omitempty"`
}

// CallEnd tells how a call ended.
type CallEnd string

// The ways in which a call ends.
const (
	CallOpen      CallEnd = "open"           // in flight, or still so when recording stopped
	CallAnswered  CallEnd = "answered"       // by the upstream or a fault; on TCP, closed in good order
	CallerLeft    CallEnd = "caller_left"    // the caller hung up or cancelled its stream
	CallDropped   CallEnd = "dropped"        // cut by a fault
	UpstreamError CallEnd = "upstream_error" // the upstream was unreachable or broke off, without a fault
)
