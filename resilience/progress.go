package resilience

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
)

// progress is how far a request got, which tells whose fault an error is.
type progress struct {
	dialing, connected        atomic.Bool
	uploadBroke, uploadClosed atomic.Bool
}

func (p *progress) trace(ctx context.Context) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { p.dialing.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { p.connected.Store(true) },
	})
}

func (p *progress) blame(err error, base http.RoundTripper) error {
	_, traced := base.(*http.Transport)
	switch connected := p.connected.Load(); {
	case p.uploadBroke.Load(), traced && !connected && !p.dialing.Load():
		// The request itself was bad. Counting it would let one user's input open the breaker for all.
		return Mark(err, Ignored)
	case connected && Classify(err) == Failure:
		// net/http exports no types for a stream reset, GOAWAY or a connection closed while idle.
		return Mark(err, Transient)
	}
	return err
}

// An upload is a streamed request body, whose source may fail.
type upload struct {
	io.ReadCloser
	progress *progress
}

func (u upload) Read(p []byte) (int, error) {
	n, err := u.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) && !u.progress.uploadClosed.Load() {
		u.progress.uploadBroke.Store(true)
	}
	return n, err
}

// Close is how the transport interrupts a read when the connection fails.
func (u upload) Close() error {
	u.progress.uploadClosed.Store(true)
	return u.ReadCloser.Close()
}
