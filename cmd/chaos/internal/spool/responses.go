package spool

import (
	"net/http"
	"sync"

	"github.com/chaos/chaos/assert/history"
)

const (
	// memoSize bounds each of the tables that only save work or disk space. It holds a few of the longest bodies.
	memoSize = 4 << 20
	// entryCost is roughly what an entry of such a table takes beside its text.
	entryCost = 400
)

// responseStore moves the header and body of a response to the file as soon as it comes, and fetches them only for
// those who ask. Most of what is asked about a request does not need them.
type responseStore struct {
	file *file

	// These two belong to whoever puts records.
	abridged memo[*history.Response, *history.Response]
	written  memo[string, extent]

	mu      sync.Mutex
	headers memo[extent, http.Header]
	bodies  memo[extent, string]
	near    readAhead
}

// storedResponse is what an abridged response lacks.
type storedResponse struct {
	store               *responseStore
	abridged            *history.Response
	header, body        extent
	headerLost, partial bool
}

func (s *responseStore) store(response *history.Response) *history.Response {
	if response == nil {
		return nil
	}
	if stored, ok := response.Stored.(*storedResponse); ok && stored.store == s {
		return response
	}
	return s.abridged.get(response, func() (*history.Response, int) {
		whole := response.Whole()
		abridged := new(*whole)
		stored := &storedResponse{store: s, abridged: abridged}
		header := flatten(whole.Header)
		stored.header, stored.body = s.write(header), s.write(whole.Body)
		stored.headerLost = whole.HeaderLost || stored.header.length < len(header)
		stored.partial = whole.Partial || stored.body.length < len(whole.Body)
		abridged.Header, abridged.Body, abridged.HeaderLost, abridged.Partial, abridged.Stored = nil, "", true, true, stored
		return abridged, len(header) + len(whole.Body)
	})
}

// write returns an empty extent if there is no room for the text.
func (s *responseStore) write(text string) extent {
	return s.written.get(text, func() (extent, int) {
		if text == "" || s.file.crowded() {
			return extent{}, len(text)
		}
		return s.file.append([]byte(text)), len(text)
	})
}

func (r *storedResponse) Load() *history.Response {
	s, whole := r.store, *r.abridged
	whole.Stored, whole.HeaderLost, whole.Partial = nil, r.headerLost, r.partial
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.header.length > 0 {
		whole.Header = s.headers.get(r.header, func() (http.Header, int) {
			return unflatten(s.near.read(s.file, r.header)), r.header.length
		})
	}
	if r.body.length > 0 {
		whole.Body = s.bodies.get(r.body, func() (string, int) { return string(s.near.read(s.file, r.body)), r.body.length })
	}
	return &whole
}

// memo remembers values, and forgets them all once they take more than memoSize.
type memo[K comparable, V any] struct {
	values map[K]V
	size   int
}

func (m *memo[K, V]) get(key K, compute func() (value V, size int)) V {
	if value, known := m.values[key]; known {
		return value
	}
	if m.values == nil || m.size > memoSize {
		m.values, m.size = map[K]V{}, 0
	}
	value, size := compute()
	m.values[key], m.size = value, m.size+size+entryCost
	return value
}
