package control

import (
	"slices"
	"strconv"
	"time"

	"github.com/chaos/chaos/faultproxy"
)

// addFault adds a fault by hand. A lifetime of zero means until it is cleared.
func (r *Registry) addFault(name string, fault faultproxy.Fault, lifetime time.Duration) (view Fault, err error) {
	if lifetime < 0 {
		return view, fail(ErrInvalid, "for cannot be negative")
	}
	err = r.with(name, func(e *entry) error {
		if err := e.unleased(); err != nil {
			return err
		}
		fault.ID = "f" + strconv.Itoa(e.added+1)
		if err := e.apply(append(slices.Clone(e.faults), applied{source: source{"manual", byHand}, fault: fault})); err != nil {
			return err
		}
		e.added++
		added := &e.faults[len(e.faults)-1]
		r.setLifetime(e, added, lifetime)
		view = added.view()
		return nil
	})
	return view, err
}

// setLifetime lifts a fault that long from now, in place of any earlier time. Zero means never.
func (r *Registry) setLifetime(e *entry, a *applied, lifetime time.Duration) {
	if a.timer != nil {
		a.timer.Stop()
	}
	a.expires, a.timer = time.Time{}, nil
	if lifetime == 0 {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(lifetime, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		// It may have been cleared, or given another lifetime, while this waited for the lock.
		_ = e.apply(e.without(func(a applied) bool { return a.timer == timer })) // fewer faults cannot be invalid
	})
	a.expires, a.timer = time.Now().Add(lifetime), timer
}

// changeFault changes a fault that was added by hand, at one stroke, and keeps all that the change does not name.
// A client could not do that by replacing it, since it sees the fault with its credentials masked.
func (r *Registry) changeFault(e *entry, id string, change faultChange) (Fault, error) {
	i := slices.IndexFunc(e.faults, func(a applied) bool { return a.kind == byHand && a.fault.ID == id })
	switch {
	case i < 0:
		return Fault{}, e.noManualFault(id)
	case change.For != nil && *change.For < 0:
		return Fault{}, fail(ErrInvalid, "for cannot be negative")
	}
	if len(change.Fault) > 0 {
		fault, err := patched(e.faults[i].fault, change.Fault)
		if err != nil {
			return Fault{}, fail(ErrInvalid, "%v", err)
		}
		next := slices.Clone(e.faults)
		next[i].fault = fault
		if err := e.apply(next); err != nil {
			return Fault{}, err
		}
	}
	if change.For != nil {
		r.setLifetime(e, &e.faults[i], time.Duration(*change.For))
	}
	return e.faults[i].view(), nil
}

func (e *entry) noManualFault(id string) error {
	return fail(ErrNotFound, "proxy %s has no fault %q that was added by hand", e.spec.Name, id)
}

func (e *entry) removeFault(id string) error {
	rest := e.without(func(a applied) bool { return a.kind == byHand && a.fault.ID == id })
	if len(rest) == len(e.faults) {
		return e.noManualFault(id)
	}
	return e.apply(rest)
}

// clearFaults removes the faults that were added by hand and, with force, ends the lease.
func (e *entry) clearFaults(force bool) error {
	if force {
		e.endLease("its lease was ended by hand")
	}
	if err := e.unleased(); err != nil {
		return err
	}
	return e.apply(e.without(func(a applied) bool { return a.kind == byHand }))
}
