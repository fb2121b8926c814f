package suite

import (
	"context"
	"iter"
	"runtime"
	"time"

	"github.com/chaos/chaos/assert/history"
)

const (
	// A reader works freely for headStart, which is all that a short run needs.
	headStart = 250 * time.Millisecond
	// After that it rests for restFactor times as long as it has worked, after each stint.
	stint, restFactor = 5 * time.Millisecond, 3
)

// gently holds a reader of snapshots to a quarter of a core. Judging a long phase at full speed would slow the
// traffic and the proxies, and so change what is measured. Once ctx has ended, the reader's goroutine exits at its
// next rest: no part of a judgement can be cancelled, and it may have minutes to go.
func gently(ctx context.Context, read func(*history.History)) func(*history.History) {
	return func(h *history.History) {
		pace, paced := &throttle{ctx: ctx, since: time.Now().Add(headStart)}, *h
		paced.Archive = &history.Archive{
			Requests: throttled[history.Request]{h.AllRequests(), pace},
			Calls:    throttled[history.Call]{h.AllCalls(), pace},
		}
		read(&paced)
	}
}

type throttle struct {
	ctx context.Context
	// since is when the stint began.
	since time.Time
}

func (t *throttle) restIfDue() {
	worked := time.Since(t.since)
	if worked < stint {
		return
	}
	select {
	case <-time.After(restFactor * worked):
		t.since = time.Now()
	case <-t.ctx.Done():
		runtime.Goexit()
	}
}

// throttled rests between records.
type throttled[T history.Request | history.Call] struct {
	history.Records[T]
	*throttle
}

func (r throttled[T]) At(index int) *T {
	r.restIfDue()
	return r.Records.At(index)
}

func (r throttled[T]) From(index int) iter.Seq2[int, *T] { return r.paced(r.Records.From(index)) }

func (r throttled[T]) During(span history.Span) iter.Seq2[int, *T] {
	return r.paced(r.Records.During(span))
}

func (r throttled[T]) paced(records iter.Seq2[int, *T]) iter.Seq2[int, *T] {
	return func(yield func(int, *T) bool) {
		for index, record := range records {
			r.restIfDue()
			if !yield(index, record) {
				return
			}
		}
	}
}
