package control

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/chaos/chaos/faultproxy"
)

const (
	maxProxies = 1000 // each takes a port and descriptors, which a runaway script must not use up
	maxName    = 200  // names go into messages and metric labels
)

// Spec describes one proxy of a [Registry].
type Spec struct {
	Name string
	// Config gets a random Seed if it has none, and the Marker of chaos's own traffic if it has none.
	// In a Spec that a Registry returns, Listen is the address that was bound.
	Config faultproxy.Config
	// Disabled means that it does not listen. It keeps its faults.
	Disabled bool
}

// Destination says where calls go: the upstream's URL, "stub", or "forward to" and the hosts.
func (s Spec) Destination() string {
	switch {
	case len(s.Config.Stub) > 0:
		return "stub"
	case len(s.Config.Forward) > 0:
		return "forward to " + strings.Join(s.Config.Forward, ", ")
	}
	return withoutLogin(s.Config.Upstream)
}

// withoutLogin leaves out the user, password and options of a database's URL.
func withoutLogin(upstream string) string {
	scheme, rest, isURL := strings.Cut(upstream, "://")
	if !isURL {
		return upstream
	}
	rest, _, _ = strings.Cut(rest, "?")
	return scheme + "://" + rest[strings.LastIndex(rest, "@")+1:]
}

// Registry is a set of named proxies. The zero value is empty and ready. Its methods are safe for concurrent use.
type Registry struct {
	mu      sync.Mutex
	entries map[string]*entry
}

// Add starts a proxy, and returns it as it runs.
func (r *Registry) Add(spec Spec) (Spec, error) {
	if err := spec.validate(); err != nil {
		return Spec{}, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries[spec.Name] != nil {
		return Spec{}, fail(ErrExists, "there is already a proxy called %q", spec.Name)
	}
	if len(r.entries) >= maxProxies {
		return Spec{}, fail(errLimit, "one process runs at most %d proxies", maxProxies)
	}
	e := &entry{}
	if err := e.start(spec); err != nil {
		return Spec{}, err
	}
	if r.entries == nil {
		r.entries = map[string]*entry{}
	}
	r.entries[spec.Name] = e
	return e.spec, nil
}

// Update closes a proxy's listener and connections, and starts it again as described, with the faults that it had.
// If it cannot start, it is put back as it was, or else left disabled.
func (r *Registry) Update(spec Spec) (Spec, error) {
	if err := spec.validate(); err != nil {
		return Spec{}, err
	}
	err := r.with(spec.Name, func(e *entry) error {
		if err := e.unleased(); err != nil {
			return err
		}
		before := e.spec
		e.stop()
		if err := e.start(spec); err != nil {
			_ = e.start(before) // the first failure is the one to report
			return err
		}
		spec = e.spec
		return nil
	})
	return spec, err
}

// Remove closes a proxy and forgets it.
func (r *Registry) Remove(name string) error {
	return r.with(name, func(e *entry) error {
		if err := e.unleased(); err != nil {
			return err
		}
		delete(r.entries, name)
		e.close("the proxy was removed")
		return nil
	})
}

// Get returns the proxy called name.
func (r *Registry) Get(name string) (spec Spec, err error) {
	err = r.with(name, func(e *entry) error {
		spec = e.spec
		return nil
	})
	return spec, err
}

// List returns every proxy, by name.
func (r *Registry) List() []Spec {
	return collect(r, func(e *entry) Spec { return e.spec })
}

// SetFaults replaces the faults that owner has on a proxy, and leaves everyone else's.
// It cannot add any while the proxy is leased.
func (r *Registry) SetFaults(name, owner string, faults ...faultproxy.Fault) error {
	return r.with(name, func(e *entry) error {
		if err := e.unleased(); err != nil && len(faults) > 0 {
			return err
		}
		return e.replace(source{owner: owner}, faults)
	})
}

// Close closes every proxy, and ends their leases and streams.
func (r *Registry) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.entries {
		e.close(shuttingDown)
	}
	r.entries = nil
}

// with calls use on the proxy called name, under the lock.
func (r *Registry) with(name string, use func(*entry) error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e := r.entries[name]; e != nil {
		return use(e)
	}
	if len(r.entries) == 0 {
		return fail(ErrNotFound, "there is no proxy called %q, nor any other", name)
	}
	return fail(ErrNotFound, "there is no proxy called %q; the proxies are %s", name, strings.Join(r.names(), ", "))
}

func (r *Registry) names() []string { return slices.Sorted(maps.Keys(r.entries)) }

// collect maps every proxy, in the order of their names, under the lock.
func collect[T any](r *Registry, view func(*entry) T) []T {
	r.mu.Lock()
	defer r.mu.Unlock()
	views := make([]T, 0, len(r.entries))
	for _, name := range r.names() {
		views = append(views, view(r.entries[name]))
	}
	return views
}

func (s Spec) validate() error {
	if s.Name == "" || s.Name == "." || s.Name == ".." || !isLabel(s.Name) {
		return fail(ErrInvalid, "a proxy needs a name of up to %d printable characters", maxName)
	}
	if err := s.Config.Validate(); err != nil {
		return fail(ErrInvalid, "proxy %s: %v", s.Name, err)
	}
	return nil
}

// isLabel reports whether text is safe to show in a terminal and to use as a metric's label.
func isLabel(text string) bool {
	return len(text) <= maxName && !strings.ContainsFunc(text, func(r rune) bool {
		return r == unicode.ReplacementChar || !unicode.IsPrint(r)
	})
}
