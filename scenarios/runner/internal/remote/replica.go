package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/faultproxy/control"
)

const (
	// leaseTTL outlasts a few missed renewals, and is how long a fault can outlive a runner that was killed.
	leaseTTL = 10 * time.Second
	// killedPodWait keeps a killed pod, which may vanish without a word, from holding the run up.
	killedPodWait = 500 * time.Millisecond
)

// replica is one `chaos proxy` process.
type replica struct {
	group  *Group
	name   string
	seed   uint64
	client *control.Client
	lease  *control.Lease

	// changing keeps its changes of faults in order. Each replica has its own, so that a slow one holds up no other.
	changing sync.Mutex
	// killed means that the scenario killed its pod, and faulted that it may have a fault in force.
	killed, faulted atomic.Bool
	loss            sync.Once
}

// join leases the proxy at one place. Each position gets its own seed, so that replicas do not fail in step.
func (g *Group) join(ctx context.Context, at place, position int) (*replica, error) {
	remote, recorder := g.spec.Remote, g.options.Recorder
	client, err := control.NewClient(at.url, cmp.Or(remote.Token, os.Getenv("CHAOS_TOKEN")), remote.CA)
	if err != nil {
		return nil, err
	}
	_, address, _ := strings.Cut(client.URL(), "://")
	r := &replica{
		group: g, client: client, name: cmp.Or(at.pod, address),
		seed: rand.NewPCG(g.options.Seed, uint64(position)).Uint64() | 1,
	}
	machine, _ := os.Hostname()
	r.lease, err = client.Lease(ctx, cmp.Or(remote.Name, g.spec.Name), control.LeaseOptions{
		Holder: "run " + recorder.RunID() + " on " + cmp.Or(machine, "an unnamed machine"),
		TTL:    leaseTTL, Scope: g.spec.Scope, Observer: recorder.Observer(g.spec.Name, r.name, 0),
	})
	if err != nil {
		client.Close()
		return nil, r.about(err)
	}
	return r, nil
}

func (r *replica) about(err error) error { return fmt.Errorf("replica %s: %w", r.name, err) }

// callProtocol is what the replica's callers speak, which is HTTP whichever version its upstream has.
func (r *replica) callProtocol() faultproxy.Protocol {
	if protocol := r.lease.Proxy().Protocol; protocol != faultproxy.HTTP2 {
		return protocol
	}
	return faultproxy.HTTP
}

func (r *replica) watch(ctx context.Context) {
	select {
	case <-r.lease.Done():
		r.lose(r.lease.Err())
	case <-ctx.Done():
	}
}

// lose records a gap, from the last moment that is known to be whole to the end of the run.
func (r *replica) lose(cause error) {
	r.loss.Do(func() { r.group.lose(r.name, r.lease.Complete(), cause, r.killed.Load()) })
}

func (g *Group) lose(name string, since time.Time, cause error, expected bool) {
	recorder := g.options.Recorder
	recorder.Gap(history.Gap{
		Proxy: g.spec.Name, Replica: name, Span: history.Span{Start: recorder.At(since)}, Reason: cause.Error(), Expected: expected,
	})
	if !expected {
		g.options.Lost(fmt.Errorf("proxy %s: replica %s: %w", g.spec.Name, name, cause))
	}
}

func (r *replica) limitWait(ctx context.Context) (context.Context, context.CancelFunc) {
	if r.killed.Load() {
		return context.WithTimeout(ctx, killedPodWait)
	}
	return context.WithCancel(ctx)
}

// applyFaults gives the replica its group's faults. It does not fail to lift those of a lost one: close reports them.
func (r *replica) applyFaults(ctx context.Context) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	ctx, cancel := r.limitWait(ctx)
	defer cancel()
	faults := r.group.currentFaults()
	for i := range faults {
		faults[i].Seed = r.seed
		r.faulted.Store(true)
	}
	err := r.lease.SetFaults(ctx, faults...)
	if err == nil {
		r.faulted.Store(len(faults) > 0)
		return nil
	}
	if !errors.Is(err, control.ErrInvalid) {
		r.lose(err)
		if r.killed.Load() || len(faults) == 0 {
			return nil
		}
	}
	return r.about(err)
}

func (r *replica) flush(ctx context.Context) {
	bounded, cancel := r.limitWait(ctx)
	defer cancel()
	if err := r.lease.Flush(bounded); err != nil && ctx.Err() == nil {
		r.lose(err)
	}
}

func (r *replica) close() error {
	defer r.client.Close()
	if err := r.lease.Close(); err != nil && r.faulted.Load() && !r.killed.Load() {
		return fmt.Errorf("the faults of proxy %s on replica %s could not be lifted, and end by themselves within %v: %w",
			r.group.spec.Name, r.name, leaseTTL, err)
	}
	return nil
}
