package control

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/faultproxy/internal/socket"
)

const (
	// marker starts the ids of the requests that a run sends, which is how it finds them again in calls.
	marker       = "c4a05f1e"
	maxFaults    = 100 // each call is tried against every one
	shuttingDown = "the proxy is shutting down"
)

// entry is a named proxy with all that outlives a restart of it. The registry's lock guards all but meter and feeds.
type entry struct {
	spec   Spec
	proxy  *faultproxy.Proxy // nil while disabled
	faults []applied
	lease  *lease
	added  int // faults so far added by hand
	// release gives up the port of a stopped proxy, which is kept so that the proxy can come back on it.
	release func()

	meter meter
	feeds feeds
}

// source tells whose a fault is.
type source struct {
	owner string
	kind  sourceKind
}

type sourceKind int

const (
	fromRegistry sourceKind = iota
	byHand
	underLease
)

// applied is a fault in force.
type applied struct {
	source
	fault   faultproxy.Fault
	expires time.Time
	timer   *time.Timer
}

func (e *entry) start(spec Spec) error {
	spec.Config.Marker = cmp.Or(spec.Config.Marker, marker)
	spec.Config.Seed = cmp.Or(spec.Config.Seed, rand.Uint64())
	if err := check(spec, e.faults); err != nil {
		return err
	}
	if spec.Disabled {
		e.spec = spec
		return nil
	}
	config := spec.Config
	config.Observer = e.observer(spec.Config.Observer)
	proxy, err := faultproxy.Start(config)
	if err != nil {
		return fmt.Errorf("proxy %s: %w", spec.Name, err)
	}
	e.releasePort()
	spec.Config.Listen, spec.Config.Listener = proxy.Addr(), nil
	e.spec, e.proxy = spec, proxy
	if err := e.apply(e.faults); err != nil {
		e.stop()
		return err
	}
	return nil
}

func (e *entry) observer(next func(faultproxy.Call)) func(faultproxy.Call) {
	return func(call faultproxy.Call) {
		e.meter.observe(&call)
		e.feeds.publish(&call)
		if next != nil {
			next(call)
		}
	}
}

func (e *entry) stop() {
	if e.proxy != nil {
		_ = e.proxy.Close() // its listener is gone either way
		e.release = socket.Reserve(e.proxy.Addr())
	}
	e.proxy, e.spec.Disabled = nil, true
}

func (e *entry) releasePort() {
	if e.release != nil {
		e.release()
	}
	e.release = nil
}

func (e *entry) close(reason string) {
	e.feeds.endAll(reason)
	e.stop()
	e.releasePort()
	e.endLease(reason)
	_ = e.apply(nil) // stops the timers; with no proxy it cannot fail
}

func check(spec Spec, faults []applied) error {
	if len(faults) > maxFaults {
		return fail(errLimit, "a proxy takes at most %d faults", maxFaults)
	}
	for _, a := range faults {
		if err := spec.Config.Check(a.fault); err != nil {
			return fail(ErrInvalid, "proxy %s: %v", spec.Name, err)
		}
	}
	return nil
}

// apply makes faults the whole set in force, or changes nothing.
func (e *entry) apply(faults []applied) error {
	if err := check(e.spec, faults); err != nil {
		return err
	}
	if e.proxy != nil {
		plain := make([]faultproxy.Fault, len(faults))
		for i, a := range faults {
			plain[i] = a.fault
		}
		if err := e.proxy.SetFaults(plain...); err != nil {
			return fmt.Errorf("proxy %s: %w", e.spec.Name, err)
		}
	}
	for _, old := range e.faults {
		if old.timer != nil && !slices.ContainsFunc(faults, func(a applied) bool { return a.timer == old.timer }) {
			old.timer.Stop()
		}
	}
	e.faults = faults
	return nil
}

func (e *entry) without(drop func(applied) bool) []applied {
	return slices.DeleteFunc(slices.Clone(e.faults), drop)
}

// replace swaps the faults of one source.
func (e *entry) replace(from source, faults []faultproxy.Fault) error {
	next := e.without(func(a applied) bool { return a.source == from })
	for _, fault := range faults {
		next = append(next, applied{source: from, fault: fault})
	}
	return e.apply(next)
}

func (e *entry) unleased() error {
	if e.lease == nil {
		return nil
	}
	return fail(ErrBusy, "proxy %s is leased to %s, since %v ago; wait for it, or end it with `chaos fault clear %s --force`",
		e.spec.Name, e.lease.Holder, time.Since(e.lease.since).Round(time.Second), e.spec.Name)
}
