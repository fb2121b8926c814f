package resilience

import "container/list"

// An lru is a map that drops its least recently used key to stay within a limit. The owner locks it.
type lru[K comparable, V any] struct {
	limit    int
	elements map[K]*list.Element
	recency  list.List // of *lruEntry, newest first
}

type lruEntry[K comparable, V any] struct {
	key   K
	value V
}

func newLRU[K comparable, V any](limit int) *lru[K, V] {
	return &lru[K, V]{limit: limit, elements: map[K]*list.Element{}}
}

func (c *lru[K, V]) get(key K) (value V, found bool) {
	element, found := c.elements[key]
	if !found {
		return value, false
	}
	c.recency.MoveToFront(element)
	return element.Value.(*lruEntry[K, V]).value, true
}

func (c *lru[K, V]) put(key K, value V) {
	c.remove(key)
	c.elements[key] = c.recency.PushFront(&lruEntry[K, V]{key, value})
	if len(c.elements) > c.limit {
		c.remove(c.recency.Back().Value.(*lruEntry[K, V]).key)
	}
}

func (c *lru[K, V]) remove(key K) {
	if element, found := c.elements[key]; found {
		c.recency.Remove(element)
		delete(c.elements, key)
	}
}
