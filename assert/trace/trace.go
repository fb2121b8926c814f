// Package trace follows one request of a history through its calls, for views of it. It reads the same facts as the
// checks do, so that a view and a verdict agree on whose call is whose.
package trace

import (
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
)

// Trace is a request and its calls.
type Trace struct {
	// Request is an index into the history's requests. It is -1 for calls that no request is known to have made.
	Request int
	// Calls are in the order of their start.
	Calls []Call
}

// Call is a call or, on a database, a whole try at a transaction.
type Call struct {
	// Index is an index into the history's calls.
	Index int
	// Span is closed, also for a call that was still open when recording stopped.
	history.Span
	Link      Link
	Succeeded bool
	// Attempt is its number, from 1, among the Attempts at one thing. Both are 0 unless it is known to be one of several.
	Attempt, Attempts int
	// Pause is the wait before a retry, and RetryAfter the wait that the attempt before was asked for.
	Pause      history.Span
	RetryAfter time.Duration
	// Statements are those of a transaction, and Commit tells whether it took effect.
	Statements []Call
	Commit     history.Effect
}

// Link tells how a call is known to belong to its trace.
type Link string

// The links.
const (
	ByID     Link = "id"       // it carries the request's id
	ByTiming Link = "timing"   // nothing else can have made it
	Possibly Link = "possibly" // it came while the request was in flight, and may be another's
)

// How many requests, and how many calls, a Reader reads at once.
const (
	// wholeRun is the most that is read in one piece, which takes some tens of megabytes.
	wholeRun = 100_000
	// scanning is for going through every request of a longer run. It makes the baseline a small part of each excerpt.
	scanning = 20_000
	// following is for one request of a longer run, since a view follows hundreds.
	following = 500
)

// Reader gives the traces of one history. It reads a long one a stretch at a time, so that its memory does not grow
// with the run. It is not safe for concurrent use.
type Reader struct {
	h      *history.History
	latest *stretch
	// long means that the history is too large to be read in one piece.
	long bool
}

// NewReader reads from the history, which it does not change.
func NewReader(h *history.History) *Reader {
	return &Reader{h: h, long: max(h.AllRequests().Len(), h.AllCalls().Len()) > wholeRun}
}

// FellBack reports whether a request was served, but unlike those of the baseline or without a dependency that it
// called. To ask it of many requests, ask in the order of their indexes.
func (r *Reader) FellBack(request int) bool {
	s := r.covering(r.h.AllRequests().At(request).Life(), scanning)
	return s.fellBack(s.request(request))
}

// Request follows a request, given by its index.
func (r *Reader) Request(index int) Trace {
	s := r.covering(r.h.AllRequests().At(index).Life(), following)
	return Trace{Request: index, Calls: s.callsOf(s.request(index))}
}

// Call follows the request behind a call, given by its index. Without one, the trace has the call and its retries.
func (r *Reader) Call(index int) Trace {
	record := r.h.AllCalls().At(index)
	// Only its start counts, since a connection can last for the whole run.
	s := r.covering(history.Span{Start: record.Start, End: record.Start + 1}, following)
	request, calls := s.behind(index, record)
	if request != nil {
		return r.Request(s.RequestIndexes[request.Index])
	}
	return Trace{Request: -1, Calls: calls}
}

// Healthy returns a typical request of the baseline, of the same traffic as the given one. If it can, it picks one
// that made a call, since that shows more than one from a cache.
func (r *Reader) Healthy(like int) (index int, found bool) {
	s := r.covering(r.h.AllRequests().At(like).Life(), following)
	if healthy := s.healthy(s.request(like)); healthy != nil {
		return s.RequestIndexes[healthy.Index], true
	}
	return 0, false
}

// covering returns a stretch that includes a life and, if it must be read, so many records after it.
func (r *Reader) covering(life history.Span, records int) *stretch {
	needed := facts.Span{From: life.Start, To: max(life.Start, life.End)}
	if life.End == 0 {
		needed.To = max(life.Start, r.h.End)
	}
	switch {
	case r.latest != nil && r.latest.span.Clip(needed) == needed:
	case !r.long:
		r.latest = readStretch(r.h, facts.Always)
	default:
		// The margin before is for requests that are slightly out of order.
		r.latest = readStretch(r.h, facts.Span{From: needed.From - facts.ReactionTime, To: facts.TimeAfter(r.h, needed.To, records)})
	}
	return r.latest
}
