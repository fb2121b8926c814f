// Package trace follows one request of a history through its calls, for views of it. It reads the same facts as the
// checks do, so a view cannot disagree with a verdict about whose call is whose.
package trace

import (
	"cmp"
	"slices"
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
	// Index and Statements are indexes into the history's calls. Statements is empty outside of a transaction.
	Index      int
	Statements []int
	// Span is closed, also for a call that was still open when recording stopped.
	history.Span
	Link      Link
	Succeeded bool
	// Attempt is its number, from 1, among the Attempts at one thing. Both are 0 where that is not known.
	Attempt, Attempts int
	// Pause is the wait before a retry, and Asked what Retry-After had asked for.
	Pause history.Span
	Asked time.Duration
}

// Link tells how a call is known to belong to its trace.
type Link string

// The links.
const (
	ByID     Link = "id"       // it carries the request's id
	ByTiming Link = "timing"   // nothing else can have made it
	Possibly Link = "possibly" // it came while the request was in flight, and may be another's
)

// Reader gives the traces of one history. It is not safe for concurrent use.
type Reader struct {
	calls []history.Call
	parts []*part
	// requests is by index. One that was never sent is nil.
	requests []*facts.Request
	fellBack []bool
}

// NewReader reads the history, which it does not change.
func NewReader(h *history.History) *Reader {
	r := &Reader{calls: h.Calls, requests: make([]*facts.Request, len(h.Requests)), fellBack: make([]bool, len(h.Requests))}
	load := facts.Read(h)
	r.add(load)
	for _, serial := range h.SerialRuns {
		if run := load.Serial(serial.Phase); run != nil {
			r.add(run)
		}
	}
	return r
}

func (r *Reader) add(run *facts.Run) {
	r.parts = append(r.parts, partsOf(run)...)
	for _, request := range run.Requests {
		r.requests[request.Index] = request
		r.fellBack[request.Index] = request.Served() && len(request.Traffic.Baseline().Times) > 0 && !request.Usual()
	}
	for _, proxy := range run.Proxies {
		if !proxy.Inbound {
			r.markServedWithout(run.Dependency(facts.Selection{Proxy: proxy.Name}))
		}
	}
}

// markServedWithout finds the requests that were served although none of their calls to the dependency succeeded.
func (r *Reader) markServedWithout(d *facts.Dependency) {
	failed := map[*facts.Request]bool{}
	for _, call := range d.Calls {
		if call.Attribution == facts.ByID && !call.Succeeded && call.From < call.Request.End {
			failed[call.Request] = true
		}
	}
	for _, call := range d.Calls {
		if call.Succeeded {
			delete(failed, call.Request)
		}
	}
	for request := range failed {
		r.fellBack[request.Index] = request.Served()
	}
}

// FellBack reports whether a request was served, but unlike those of the baseline or without a dependency that it called.
func (r *Reader) FellBack(request int) bool { return r.fellBack[request] }

// Request follows a request, given by its index.
func (r *Reader) Request(index int) Trace {
	t := Trace{Request: index}
	if request := r.requests[index]; request != nil {
		t.Calls = r.partAt(request.Due).callsOf(request)
	}
	slices.SortStableFunc(t.Calls, func(a, b Call) int { return cmp.Compare(a.Start, b.Start) })
	return t
}

// Call follows the request behind a call, given by its index. Without one, the trace has the call and its retries.
func (r *Reader) Call(index int) Trace {
	record := &r.calls[index]
	p := r.partAt(record.Start)
	d := p.run.Dependency(facts.Selection{Proxy: record.Proxy})
	is := func(w *facts.Wire) bool { return int(w.Index) == index }
	for _, call := range slices.Backward(d.Begun(facts.Until(record.Start + 1))) {
		switch {
		case !is(call.Wire) && !slices.ContainsFunc(call.Statements(), is):
		case call.Request != nil:
			return r.Request(int(call.Request.Index))
		default:
			return Trace{Request: -1, Calls: p.seriesWith(d, call)}
		}
	}
	alone := p.run.Close(history.Span{Start: record.Start, End: record.End}) // a login, or housekeeping
	return Trace{Request: -1, Calls: []Call{{Index: index, Span: recorded(alone), Link: ByTiming, Succeeded: true}}}
}

// Healthy returns a typical request of the baseline, of the same traffic as the given one. If it can, it picks one
// that made a call, since that shows more than one from a cache.
func (r *Reader) Healthy(like int) (index int, found bool) {
	request := r.requests[like]
	if request == nil {
		return 0, false
	}
	run := r.partAt(request.Due).run
	var usual, calling []*facts.Request
	for other := range run.DueIn(run.Baseline, run.Select(request.Traffic.Name)) {
		if other == request || !other.Served() || r.fellBack[other.Index] {
			continue
		}
		usual = append(usual, other)
		if slices.ContainsFunc(run.Proxies, func(p history.Proxy) bool {
			return !p.Inbound && run.Dependency(facts.Selection{Proxy: p.Name}).Called(other)
		}) {
			calling = append(calling, other)
		}
	}
	if len(calling) > 0 {
		usual = calling
	}
	if len(usual) == 0 {
		return 0, false
	}
	slices.SortStableFunc(usual, func(a, b *facts.Request) int { return cmp.Compare(a.Took, b.Took) })
	return int(usual[len(usual)/2].Index), true
}

func (r *Reader) partAt(t history.Time) *part {
	for _, p := range slices.Backward(r.parts) {
		if p.window.From <= t {
			return p
		}
	}
	return r.parts[0]
}

func recorded(s facts.Span) history.Span { return history.Span{Start: s.From, End: s.To} }
