package resilience

import (
	"cmp"
	"net/http"
	"strings"
	"sync"
)

// A Group keeps a separate [Policy] for each key, such as a host or a route, so that one failing
// endpoint does not open the breaker of the others. It is safe for concurrent use.
type Group struct {
	cfg      Config
	mu       sync.Mutex
	policies *lru[string, *Policy]
}

// NewGroup returns a group whose policies all follow cfg, which must not change afterwards. Past
// maxKeys (zero means 1024) the least recently used policy is dropped, and its key starts afresh.
// It panics if cfg is not valid.
func NewGroup(cfg Config, maxKeys int) *Group {
	mustBeValid(cfg.Validate())
	mustBeValid(notNegative("maxKeys", maxKeys))
	return &Group{cfg: cfg, policies: newLRU[string, *Policy](cmp.Or(maxKeys, 1024))}
}

// Policy returns the policy for key, making it on first use.
func (g *Group) Policy(key string) *Policy {
	g.mu.Lock()
	defer g.mu.Unlock()
	p, found := g.policies.get(key)
	if !found {
		p = New(g.cfg)
		p.key = key
		p.hasTransport.Store(true)
		g.policies.put(key, p)
	}
	return p
}

// Transport is [Policy.Transport] with a policy for each key. A nil key function keys by host and port.
func (g *Group) Transport(base http.RoundTripper, key func(*http.Request) string) http.RoundTripper {
	if key == nil {
		key = func(req *http.Request) string { return strings.ToLower(req.URL.Host) }
	}
	return newTransport(base, func(req *http.Request) *Policy { return g.Policy(key(req)) })
}
