package faultproxy

import (
	"cmp"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/chaos/chaos/faultproxy/internal/http1"
)

type copyBuffer = [32 << 10]byte

var copyBuffers = sync.Pool{New: func() any { return new(copyBuffer) }}

// deliver gives the caller the upstream's response, under the faults that act on bodies.
func (x *exchange) deliver(r *response) error {
	x.writeHead(r)
	if r.tunnel != nil {
		return nil
	}
	trailer, err := x.copyBody(r)
	if fault, ok := errors.AsType[injected](err); ok {
		if x.call.Protocol != GRPC {
			return endTruncated
		}
		trailer, err = fault.grpcStatus(), nil
	}
	if err == nil && len(x.flow.refresh()) > 0 && x.caller.showsEnd() {
		err = x.flow.closing()
		if x.call.Protocol == HTTP && x.sent == r.Length {
			err = nil // the caller has its whole answer, and need not wait for the close
		}
	}
	if err == nil {
		x.noteCode(trailer)
		x.caller.writeEnd(trailer)
	}
	return err
}

// answer gives the caller a response of the proxy's own.
func (x *exchange) answer(r *response) error {
	x.writeHead(r)
	var err error
	if r.Length != 0 {
		text, _ := io.ReadAll(r.body) // from memory
		err = x.send(text)
	}
	x.caller.writeEnd("")
	return err
}

// answerInPieces is answer under the stream effects.
func (x *exchange) answerInPieces(r *response) error {
	x.writeHead(r)
	if r.Length != 0 {
		text, _ := io.ReadAll(r.body) // from memory
		if err := x.flow.write(text); err != nil {
			return err
		}
	}
	x.caller.writeEnd("")
	return nil
}

func (x *exchange) writeHead(r *response) {
	if http1.Bodiless(x.request.Method, r.Status) {
		r.Length = 0
	}
	if x.session.proxy.config.CORS {
		r.Header += string(corsHeaders(x.call.Header, Header(r.Header)))
	}
	x.given, x.flow.ready = r, time.Now()
	x.call.update(func(c *Call) {
		c.Responded, c.Status, c.RetryAfter = x.flow.ready, r.Status, retryAfter(Header(r.Header), x.flow.ready)
	})
	x.noteCode(Header(r.Header))
	x.caller.writeHead(r)
}

func (x *exchange) noteCode(h Header) {
	if x.call.Protocol == GRPC {
		x.call.update(func(c *Call) {
			c.GRPC = cmp.Or(grpcCode(h), c.GRPC)
			if pause, given := grpcPushback(h); given {
				c.RetryAfter = pause
			}
		})
	}
}

func (x *exchange) copyBody(r *response) (trailer Header, err error) {
	if http1.Bodiless(x.request.Method, r.Status) {
		return "", nil
	}
	if err := x.openBody(r); err != nil {
		return "", err
	}
	buffer := copyBuffers.Get().(*copyBuffer)
	defer copyBuffers.Put(buffer)
	for {
		n, readErr := r.body.Read(buffer[:])
		if errors.Is(readErr, io.EOF) {
			trailer = Header(r.body.Trailer())
			x.noteUpstreamCode(trailer)
		}
		err := x.pass(buffer[:n])
		if n == 0 && errors.Is(readErr, io.EOF) && x.sent != r.Length {
			err = x.afterBlackhole(nil)
		}
		if err != nil || errors.Is(readErr, io.EOF) {
			return trailer, err
		}
		if readErr != nil {
			return "", x.afterBlackhole(brokenBody(readErr))
		}
	}
}

// openBody runs the faults placed after the head, and sends the head unless the body can go with it.
func (x *exchange) openBody(r *response) error {
	if r.Length == 0 {
		return nil // the head is the whole answer, so there is nothing to hold back
	}
	if err := x.flow.strike(AtBody); err != nil {
		x.stalling()
		x.skipResponse()
		return err
	}
	if r.body.Ready() {
		return nil
	}
	return x.flush()
}

// pass sends on bytes of the body. A fault that began after the response did strikes here.
func (x *exchange) pass(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	if len(x.flow.refresh()) == 0 {
		return x.send(data)
	}
	x.flow.ready = time.Now()
	if err := x.flow.strike(AtBody); err != nil {
		return err
	}
	return x.flow.write(data)
}

func brokenBody(err error) *ending {
	if end, ok := errors.AsType[*ending](err); ok {
		return end
	}
	return upstreamBroke(err)
}

// send flushes every piece but the one that completes the response.
func (x *exchange) send(piece []byte) error {
	x.sent += int64(len(piece))
	x.call.bytesDown.Store(x.sent)
	if err := x.caller.writeBody(piece); err != nil {
		return callerLeft(err)
	}
	if x.sent == x.given.Length {
		return nil
	}
	return x.flush()
}

func (x *exchange) flush() error {
	if err := x.caller.flush(); err != nil {
		return callerLeft(err)
	}
	return nil
}

func (x *exchange) stalling() {
	x.caller.watch()
	// A gRPC status with no body must share one frame with the end of the stream.
	if x.given != nil && (x.call.Protocol != GRPC || x.given.Length != 0) {
		_ = x.caller.flush() // a failure shows again at the next write
	}
}
