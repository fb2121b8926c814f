package faultproxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/net/http2"
)

// ending says how a call or a connection ends. It travels as an error, and as the cause of a context.
type ending struct {
	outcome    Outcome
	drop       Drop           // what the peers that are still there get
	streamOnly bool           // on HTTP/2, the caller's other streams carry on
	resetCode  *http2.ErrCode // with which a peer reset the stream, if it did
	cause      error          // for Call.Cause
	by         *activeFault   // a fault that cut the whole connection, and so hit every call on it
}

func (e *ending) Error() string { return string(e.outcome) }

func (e *ending) resetCodeOr(fallback http2.ErrCode) http2.ErrCode {
	return *cmp.Or(e.resetCode, &fallback)
}

var (
	endCompleted = &ending{outcome: Completed, drop: Close}
	endHungUp    = &ending{outcome: HungUp, drop: Close, streamOnly: true}
	endShutdown  = &ending{outcome: Shutdown, drop: Close}
	endTruncated = &ending{outcome: Dropped, drop: Close, streamOnly: true}
)

func dropped(how Drop) *ending {
	return &ending{outcome: Dropped, drop: how, streamOnly: how == Reset}
}

// callerLeft ends a call whose caller's connection failed with err.
func callerLeft(err error) *ending {
	return &ending{outcome: HungUp, drop: dropLike(err), streamOnly: true}
}

// upstreamBroke passes on the way in which the upstream ended the connection.
func upstreamBroke(err error) *ending {
	how := dropLike(err)
	if how == Close {
		err = fmt.Errorf("the upstream closed the connection before it had answered in full: %w", err)
	}
	return &ending{outcome: UpstreamError, drop: how, streamOnly: true, cause: err}
}

func unreachable(err error) *ending { return &ending{outcome: UpstreamError, drop: Reset, cause: err} }

func rejected(err error) *ending {
	return &ending{outcome: Rejected, drop: Close, streamOnly: true, cause: err}
}

func dropLike(err error) Drop {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return Close
	}
	return Reset
}

// endingOf explains err. Once ctx is done, its cause is the reason and err only a symptom.
func endingOf(ctx context.Context, err error) *ending {
	if err == nil {
		return endCompleted
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if end, ok := errors.AsType[*ending](err); ok {
		return end
	}
	return endHungUp
}
