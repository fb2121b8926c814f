package wire

import "time"

// Role tells what a call is for.
type Role string

// The roles, which the history shares.
const (
	Read            Role = "read"
	Write           Role = "write"            // repeating it could change something again
	IdempotentWrite Role = "idempotent_write" // repeating it changes nothing more
	Commit          Role = "commit"
	Wait            Role = "wait" // blocks by design until there is news
	Login           Role = "login"
	Housekeeping    Role = "housekeeping" // BEGIN, ROLLBACK, SET, a ping, preparing a statement
)

// Request is what a call asks for. It must not change once its call has begun.
type Request struct {
	// Command is the verb in upper case, Shape the text with ? for each value, and Key the shape of the first key.
	// They are recorded, so they hold nothing private.
	Command, Shape, Key string
	Role                Role
	// Transaction numbers the transactions of the connection from 1, and is 0 outside of one.
	Transaction uint32
	// NeedsPrimary means that a read-only SQL server would refuse it.
	NeedsPrimary bool

	// Texts are its statements as they were sent, Earlier those that its open transaction has had, and Keys its
	// keys. They are only compared with the patterns of a match, and never recorded.
	Texts, Earlier, Keys []string
	// Queued are the commands that it carries out, as EXEC does. They too are only compared.
	Queued []*Request
}

// Works reports whether the request asks for any work, unlike a login or a ping.
func (r *Request) Works() bool { return r.Role != Login && r.Role != Housekeeping }

// Result is how the upstream answered a call.
type Result struct {
	// Status is the HTTP status that corresponds to the answer: 200 for success, 4xx for an error that a healthy
	// server gives a caller (409 for a unique violation), and 5xx for a server in trouble or a conflict to retry.
	Status int
	// Code is the error in the server's own terms, such as "40001" or "READONLY". It is never its message.
	Code   string
	Effect Effect
	// GaveUp means that a statement timeout or a cancel request ended the call.
	GaveUp bool
}

// Effect tells whether a write or a commit changed anything. It is empty where the answer does not tell.
type Effect string

// The effects, which the history shares.
const (
	Applied  Effect = "applied"
	NoEffect Effect = "none"
)

// Call is one request and its reply. The goroutine that reads requests uses it up to BeforeRequest and Slow, and
// the one that reads replies from Replying on. An error from any method ends the connection: return it.
type Call interface {
	// Content takes the bytes that make this call differ from others of its shape: its text, values and parameters.
	// They are hashed and searched for request ids. Give what is at hand before BeforeRequest.
	Content(data []byte)
	// Comment takes bytes that are only searched for request ids, since they may differ between two attempts.
	Comment(data []byte)

	// Faulted reports whether BeforeRequest may wait or inject anything.
	Faulted() bool
	// BeforeRequest applies the faults that strike before the upstream sees the call, and may wait for long. If it
	// returns an Error, the protocol must see that the caller gets it, and leave the session as that error would.
	//
	// While it waits it sends what was written to Requests and reads ahead there, to notice a hang-up. So slices
	// from Peek do not outlive it.
	BeforeRequest() (*Error, error)
	// Detach makes BeforeRequest leave Requests alone, so that it can run under [Conn.Go] while the protocol reads
	// on. That is needed where unrelated callers share a connection.
	Detach()
	// Slowed reports whether a slow fault picked the call in BeforeRequest.
	Slowed() bool
	// Slow waits as BeforeRequest does, for as long as the slow faults say. It stops early and reports true once
	// timeout has passed, unless that is 0, or after Cancel. The protocol must then have the statement fail.
	Slow(timeout time.Duration) (interrupted bool, err error)
	// Cancel records that the caller gave the call up, and ends Slow. Any goroutine may call it, but only for a
	// call that is Slowed: under another fault a cancel request does not end the caller's wait.
	Cancel()

	// Replying says that what is written to Replies from now until End is this call's reply. Faults at the response
	// strike when the first of it is about to leave, which for a short reply is in End.
	Replying() error
	// Failed records an error whose reply is not yet whole, so that it is known even if a fault cuts off the rest.
	Failed(Result)
	// End records the result. With an injected error it is that error's.
	End(Result) error
}
