package control

import (
	"cmp"
	"crypto/rand"
	"time"

	"github.com/chaos/chaos/faultproxy"
)

const (
	defaultTTL = 10 * time.Second       // how long faults outlive a run that vanished; a pause of a few seconds loses no lease
	minTTL     = 100 * time.Millisecond // renewals could not keep up with less
	maxTTL     = time.Minute            // no holder may leave faults on for longer unattended

	released = "its lease was released"
)

// lease is the server's side of a [Lease]. It lasts while its stream is open and its holder keeps renewing it.
type lease struct {
	leaseRequest
	id      string
	since   time.Time
	expires time.Time
	timer   *time.Timer
	feed    *feed
}

func (r *Registry) takeLease(e *entry, request leaseRequest) (*lease, error) {
	request.TTL = cmp.Or(request.TTL, duration(defaultTTL))
	if err := cmp.Or(request.validate(e.spec), e.unleased(), e.idle()); err != nil {
		return nil, err
	}
	l := &lease{leaseRequest: request, id: rand.Text(), since: time.Now(), feed: e.subscribe(request.Scope)}
	l.renew()
	l.timer = time.AfterFunc(time.Duration(l.TTL), func() { r.expire(e, l) })
	e.lease = l
	return l, nil
}

func (l leaseRequest) validate(spec Spec) error {
	if l.Holder == "" || !isLabel(l.Holder) {
		return fail(ErrInvalid, "a lease needs a holder of up to %d printable characters", maxName)
	}
	if ttl := time.Duration(l.TTL); ttl < minTTL || ttl > maxTTL {
		return fail(ErrInvalid, "ttl must be from %v to %v", minTTL, maxTTL)
	}
	if l.Scope != nil {
		spec.Config.Scope = l.Scope
	}
	return spec.validate()
}

// idle requires a proxy on which a run would see no trouble but its own.
func (e *entry) idle() error {
	if e.spec.Disabled {
		return fail(ErrBusy, "proxy %s is disabled", e.spec.Name)
	}
	if len(e.faults) > 0 {
		return fail(ErrBusy, "proxy %s already has a fault (%s: %v); see `chaos fault list`", e.spec.Name, e.faults[0].owner, e.faults[0].fault)
	}
	return nil
}

func (l *lease) renew() { l.expires = time.Now().Add(time.Duration(l.TTL)) }

func (r *Registry) expire(e *entry, l *lease) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e.lease != l {
		return
	}
	if left := time.Until(l.expires); left > 0 {
		l.timer.Reset(left)
		return
	}
	e.endLease("its lease expired, with no renewal for " + time.Duration(l.TTL).String())
}

// release ends a lease unless it is already over.
func (r *Registry) release(e *entry, l *lease) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e.lease == l {
		e.endLease(released)
	}
}

// endLease lifts the lease's faults and ends its stream.
func (e *entry) endLease(reason string) {
	if e.lease == nil {
		return
	}
	e.lease.timer.Stop()
	e.lease.feed.end(reason)
	e.lease = nil
	// A lease excludes all other faults. This fails only if a refused port was taken meanwhile; then the proxy is down.
	if e.apply(nil) != nil {
		e.stop()
		e.faults = nil
	}
	// A run must leave nothing behind, not even the connections that it silenced.
	if e.proxy != nil {
		e.proxy.ResetSilent()
	}
}

// heldBy requires that the proxy is under the lease with this id.
func (e *entry) heldBy(id string) error {
	if e.lease == nil || e.lease.id != id {
		return fail(ErrNotFound, "the lease on proxy %s is over", e.spec.Name)
	}
	return nil
}

// setLeasedFaults confines each fault to the lease's scope, so that no holder can forget to.
func (e *entry) setLeasedFaults(faults []faultproxy.Fault) error {
	for i := range faults {
		faults[i].Scope = cmp.Or(e.lease.Scope, faults[i].Scope)
	}
	return e.replace(source{e.lease.Holder, underLease}, faults)
}
