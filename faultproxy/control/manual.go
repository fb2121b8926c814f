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
		if lifetime > 0 {
			added.expires = time.Now().Add(lifetime)
			added.timer = time.AfterFunc(lifetime, func() {
				r.mu.Lock()
				defer r.mu.Unlock()
				_ = e.removeFault(fault.ID) // it may have been cleared meanwhile
			})
		}
		view = added.view()
		return nil
	})
	return view, err
}

func (e *entry) removeFault(id string) error {
	rest := e.without(func(a applied) bool { return a.kind == byHand && a.fault.ID == id })
	if len(rest) == len(e.faults) {
		return fail(ErrNotFound, "proxy %s has no fault %q that was added by hand", e.spec.Name, id)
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
