package wire

import "errors"

// Conn is one connection from a caller, with its connection to the upstream.
type Conn interface {
	// Requests reads from the caller and writes to the upstream. Replies does the opposite. Each belongs to one
	// goroutine at a time, and stays the same when TLS begins.
	Requests() *Pipe
	Replies() *Pipe

	// Dial connects to the upstream. It comes before the first write to Requests or read of Replies.
	Dial() error
	// Unreachable returns the error that ends the connection with err as the upstream's failure, as Dial's does.
	Unreachable(err error) error
	// Security is how the upstream is to be reached, and ServesTLS whether the caller can be offered TLS.
	Security() Security
	ServesTLS() bool
	// SecureCaller and SecureUpstream shake hands, once the protocol has agreed on TLS with that side. They send
	// what was written first. protocols are for ALPN.
	SecureCaller(protocols ...string) error
	SecureUpstream(protocols ...string) error

	// Begin starts a call. Calls that are open when the connection ends are ended for that reason.
	Begin(*Request) Call
	// BeforePush comes before a message to the caller that answers no call. It waits while the network is dead.
	BeforePush() error
	// Outage reports whether the network is dead now.
	Outage() bool
	// Imposes reports whether a fault gives this named error to every call that it fits, which makes it a state of
	// the server that a caller could ask about.
	Imposes(name string) bool
	// Unseen reports that calls may from now on go round the proxy or pass it unread. A run reports each
	// reason once, so reasons must be few and hold nothing private.
	Unseen(reason string)

	// Relay runs the two functions, each in a goroutine of its own, until it returns the error that ended its pipe.
	// The end is then passed on to the other side. If the error wraps ErrUnreadable, it is reported with Unseen,
	// and what is left in that pipe passes through as it is.
	Relay(requests, replies func() error)
	// Go runs a helper of the function that reads requests. It may write to Requests, and its error ends the
	// connection. A caller's half-close is passed on once all helpers have returned.
	Go(helper func() error)
	// Await lets the function that reads requests wait to receive from ready. As with [Call.BeforeRequest], it sends
	// what was written to Requests and reads ahead there, to notice a hang-up.
	Await(ready <-chan struct{}) error
	// Done is closed when the connection ends.
	Done() <-chan struct{}
}

// ErrUnreadable marks bytes that the protocol does not understand. They must be left unread in the pipe.
var ErrUnreadable = errors.New("the proxy could not read a message")
