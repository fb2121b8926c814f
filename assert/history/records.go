package history

import (
	"iter"
	"slices"
)

// Archive holds the requests and calls of a history in place of its slices, so that they need not fit in memory.
type Archive struct {
	Requests Records[Request]
	Calls    Records[Call]
}

// Records are the requests or the calls of a history, wherever they are kept. Do not change what they return.
type Records[T any] interface {
	Len() int
	At(index int) *T
	// From yields the records from an index on.
	From(index int) iter.Seq2[int, *T]
	// During yields, in the order of their indexes, the records whose life overlaps the span.
	During(Span) iter.Seq2[int, *T]
	// Put replaces a record, or adds one at the index Len.
	Put(index int, record T)
	// Snapshot returns records that no later Put changes, and that may be read while it runs.
	Snapshot() Records[T]
}

// AllRequests gives the requests, from the archive if there is one. A request's index is its ID less one.
func (h *History) AllRequests() Records[Request] {
	if h.Archive != nil {
		return h.Archive.Requests
	}
	return inMemory[Request]{&h.Requests, (*Request).Life}
}

// AllCalls gives the calls, from the archive if there is one.
func (h *History) AllCalls() Records[Call] {
	if h.Archive != nil {
		return h.Archive.Calls
	}
	return inMemory[Call]{&h.Calls, (*Call).Life}
}

// Life runs from when the request was due until it ended.
func (r *Request) Life() Span { return life(r.Due, r.End, r.Outcome == Pending) }

// Life is the time in which the call was in flight.
func (c *Call) Life() Span { return life(c.Start, c.End, c.Outcome == CallOpen) }

func life(start, end Time, open bool) Span {
	if open {
		return Span{Start: start}
	}
	return Span{start, max(start, end, 1)}
}

// Overlaps reports whether two spans share a moment, their ends included. One without an end goes on for ever.
func (s Span) Overlaps(o Span) bool {
	return (s.End == 0 || o.Start <= max(s.Start, s.End)) && (o.End == 0 || s.Start <= max(o.Start, o.End))
}

type inMemory[T any] struct {
	list *[]T
	life func(*T) Span
}

func (m inMemory[T]) Len() int        { return len(*m.list) }
func (m inMemory[T]) At(index int) *T { return &(*m.list)[index] }

func (m inMemory[T]) From(index int) iter.Seq2[int, *T] {
	return func(yield func(int, *T) bool) {
		for i := index; i < m.Len() && yield(i, m.At(i)); i++ {
		}
	}
}

func (m inMemory[T]) During(span Span) iter.Seq2[int, *T] {
	return func(yield func(int, *T) bool) {
		for i, record := range m.From(0) {
			if m.life(record).Overlaps(span) && !yield(i, record) {
				return
			}
		}
	}
}

func (m inMemory[T]) Put(index int, record T) {
	if index == m.Len() {
		*m.list = append(*m.list, record)
		return
	}
	(*m.list)[index] = record
}

func (m inMemory[T]) Snapshot() Records[T] { return inMemory[T]{new(slices.Clone(*m.list)), m.life} }
