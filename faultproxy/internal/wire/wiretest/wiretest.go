// Package wiretest plays bytes through a protocol without sockets, for tests and fuzzing.
package wiretest

import (
	"bytes"
	"errors"
	"time"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// Outcome is what a protocol made of a conversation.
type Outcome struct {
	ToUpstream, ToCaller []byte
	Calls                []*Call
	Unseen               []string
}

// Call is the record of one call.
type Call struct {
	wire.Request
	wire.Result
	Hashed []byte
}

// Play serves one connection with no fault on. All the requests are read before the first reply.
func Play(protocol *wire.Protocol, fromCaller, fromUpstream []byte) Outcome {
	var toUpstream, toCaller bytes.Buffer
	c := &conn{
		requests: wire.NewPipe(bytes.NewReader(fromCaller), &toUpstream),
		replies:  wire.NewPipe(bytes.NewReader(fromUpstream), &toCaller),
	}
	_ = protocol.NewServer()(c) // a refusal shows in what was passed on
	_, _ = c.requests.Flush(), c.replies.Flush()
	c.outcome.ToUpstream, c.outcome.ToCaller = toUpstream.Bytes(), toCaller.Bytes()
	return c.outcome
}

type conn struct {
	requests, replies *wire.Pipe
	outcome           Outcome
}

var errNoTLS = errors.New("there is no TLS here")

func (c *conn) Requests() *wire.Pipe           { return c.requests }
func (c *conn) Replies() *wire.Pipe            { return c.replies }
func (c *conn) Dial() error                    { return nil }
func (c *conn) Security() wire.Security        { return wire.Plain }
func (c *conn) ServesTLS() bool                { return false }
func (c *conn) SecureCaller(...string) error   { return errNoTLS }
func (c *conn) SecureUpstream(...string) error { return errNoTLS }
func (c *conn) BeforePush() error              { return nil }
func (c *conn) Outage() bool                   { return false }
func (c *conn) Imposes(string) bool            { return false }
func (c *conn) Unreachable(err error) error    { return err }
func (c *conn) Unseen(reason string)           { c.outcome.Unseen = append(c.outcome.Unseen, reason) }
func (c *conn) Go(helper func() error)         { _ = helper() }

// Await never waits, since the other direction is not running.
func (c *conn) Await(ready <-chan struct{}) error {
	select {
	case <-ready:
		return nil
	default:
		return errors.New("the protocol would wait for ever")
	}
}

// Done is closed, so that a protocol which waits for the other direction gives up.
func (c *conn) Done() <-chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}

func (c *conn) Begin(request *wire.Request) wire.Call {
	call := &Call{Request: *request}
	c.outcome.Calls = append(c.outcome.Calls, call)
	return unfaulted{call}
}

func (c *conn) Relay(requests, replies func() error) {
	c.carry(c.requests, requests)
	c.carry(c.replies, replies)
}

func (c *conn) carry(pipe *wire.Pipe, direction func() error) {
	if err := direction(); errors.Is(err, wire.ErrUnreadable) {
		c.Unseen(err.Error())
		_ = pipe.PassRest() // it ends with the bytes
	}
}

type unfaulted struct{ call *Call }

func (u unfaulted) Content(data []byte)               { u.call.Hashed = append(u.call.Hashed, data...) }
func (unfaulted) Comment([]byte)                      {}
func (unfaulted) Faulted() bool                       { return false }
func (unfaulted) BeforeRequest() (*wire.Error, error) { return nil, nil }
func (unfaulted) Detach()                             {}
func (unfaulted) Slowed() bool                        { return false }
func (unfaulted) Slow(time.Duration) (bool, error)    { return false, nil }
func (unfaulted) Failed(wire.Result)                  {}
func (unfaulted) Cancel()                             {}
func (unfaulted) Replying() error                     { return nil }

func (u unfaulted) End(result wire.Result) error {
	u.call.Result = result
	return nil
}
