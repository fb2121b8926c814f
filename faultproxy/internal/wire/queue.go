package wire

import "sync"

// Queue hands what awaits a reply from the goroutine that reads requests to the one that reads replies, in order.
// It has no limit, since a caller may send a whole pipeline before it reads anything. The zero Queue is empty.
type Queue[T any] struct {
	mu    sync.Mutex
	items []T
	first int
}

// Push adds an item. It must come before the request is written, or the reply could overtake it.
func (q *Queue[T]) Push(item T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.items = append(q.items, item)
}

// Front returns the oldest item, if there is one.
func (q *Queue[T]) Front() (item T, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.first == len(q.items) {
		return item, false
	}
	return q.items[q.first], true
}

// Pop removes the oldest item, which must be there.
func (q *Queue[T]) Pop() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.first++
	if 2*q.first >= len(q.items) {
		left := copy(q.items, q.items[q.first:])
		clear(q.items[left:])
		q.items, q.first = q.items[:left], 0
	}
}
