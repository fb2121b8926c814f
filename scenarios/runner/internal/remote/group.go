// Package remote drives the `chaos proxy` processes that serve one of a scenario's proxies, and records their calls.
package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner/internal/record"
)

// parallelJoins is low because a runner that is busy joining reads clocks less exactly.
const parallelJoins = 4

// Options tie a group to its run.
type Options struct {
	// Seed fixes the random choices of the faults.
	Seed     uint64
	Recorder *record.Recorder
	// Lost is told when the run can no longer pass, because a replica is gone that it did not kill. It must not block.
	Lost func(error)
}

// Group is the replicas of one proxy. Its methods are safe for concurrent use.
type Group struct {
	spec     scenarios.Proxy
	options  Options
	stop     context.CancelFunc
	watchers sync.WaitGroup

	mu       sync.Mutex
	faults   []faultproxy.Fault
	replicas []*replica
}

// Connect leases the proxy on every replica, or on none.
func Connect(ctx context.Context, spec scenarios.Proxy, o Options) (*Group, error) {
	places, err := find(ctx, *spec.Remote)
	if err != nil {
		return nil, err
	}
	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	g := &Group{spec: spec, options: o, stop: stop, replicas: make([]*replica, len(places))}
	joins, ctx := errgroup.WithContext(ctx)
	joins.SetLimit(parallelJoins)
	for i, place := range places {
		joins.Go(func() (err error) {
			g.replicas[i], err = g.join(ctx, place, i)
			return err
		})
	}
	err = joins.Wait()
	if err == nil {
		err = g.sameProtocol()
	}
	if err != nil {
		g.replicas = slices.DeleteFunc(g.replicas, func(r *replica) bool { return r == nil })
		return nil, errors.Join(err, g.Close())
	}
	for _, r := range g.replicas {
		g.watchers.Go(func() { r.watch(watching) })
	}
	if spec.Remote.Pods != nil {
		g.watchers.Go(func() { g.watchPods(watching) })
	}
	return g, nil
}

func (g *Group) sameProtocol() error {
	for _, r := range g.replicas {
		if first := g.replicas[0]; r.callProtocol() != first.callProtocol() {
			return fmt.Errorf("replica %s speaks %s, but replica %s speaks %s", first.name, first.callProtocol(), r.name, r.callProtocol())
		}
	}
	return nil
}

func (g *Group) current() []*replica {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.replicas)
}

// each calls do for all replicas at once.
func (g *Group) each(do func(*replica) error) error {
	replicas := g.current()
	failures := make([]error, len(replicas))
	var all sync.WaitGroup
	for i, r := range replicas {
		all.Go(func() { failures[i] = do(r) })
	}
	all.Wait()
	return errors.Join(failures...)
}

// Replicas are the names of the pods, or the control addresses.
func (g *Group) Replicas() []string {
	var names []string
	for _, r := range g.current() {
		names = append(names, r.name)
	}
	return names
}

// TCP reports whether a call is a connection.
func (g *Group) TCP() bool { return g.current()[0].callProtocol() == faultproxy.TCP }

// Upstream is what the replicas stand in front of. The scenario's own URL is preferred where it is of the same
// protocol, since a proxy does not give out a database's login.
func (g *Group) Upstream() string {
	there := g.current()[0].lease.Proxy()
	if there.Protocol == g.spec.Protocol() {
		return g.spec.Upstream
	}
	return there.Upstream
}

// Addr is where the first replica listens.
func (g *Group) Addr() string {
	first := g.current()[0]
	listen := first.lease.Proxy().Listen
	host, port, _ := net.SplitHostPort(listen)
	if control, err := url.Parse(first.client.URL()); err == nil && net.ParseIP(host).IsUnspecified() {
		return net.JoinHostPort(control.Hostname(), port)
	}
	return listen
}

// SetFaults replaces the faults on every replica.
func (g *Group) SetFaults(ctx context.Context, faults ...faultproxy.Fault) error {
	g.mu.Lock()
	g.faults = faults
	g.mu.Unlock()
	return g.each(func(r *replica) error { return r.applyFaults(ctx) })
}

func (g *Group) currentFaults() []faultproxy.Fault {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.faults)
}

// ExpectLoss says that the scenario is about to kill these pods.
func (g *Group) ExpectLoss(pods ...string) {
	for _, r := range g.current() {
		if slices.Contains(pods, r.name) {
			r.killed.Store(true)
		}
	}
}

// Flush returns once every call up to now is recorded, or else a gap is, unless ctx ends first.
func (g *Group) Flush(ctx context.Context) {
	_ = g.each(func(r *replica) error {
		r.flush(ctx)
		return nil
	})
}

// Close ends the leases. The error names each replica on which a fault may be left.
func (g *Group) Close() error {
	g.stop()
	g.watchers.Wait()
	return g.each((*replica).close)
}
