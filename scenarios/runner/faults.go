package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/scenarios"
)

// faultState has a mutex of its own, so that lifting a fault waits for no action, undo or callback.
// Whoever holds it waits only for the proxies.
type faultState struct {
	mu sync.Mutex
	// inForce are the faults of each proxy, by its name.
	inForce map[string][]faultproxy.Fault
	// changes counts the calls of setFaults.
	changes int
}

// liftLimit bounds the wait for a remote proxy, whose faults expire by themselves.
const liftLimit = 5 * time.Second

// setFaults replaces the faults of every proxy with the phase's, unless the run has ended.
func (s *Session) setFaults(phase scenarios.Phase) error {
	s.faults.mu.Lock()
	defer s.faults.mu.Unlock()
	if err := s.ctx.Err(); err != nil {
		return err
	}
	for _, fault := range phase.Faults {
		if s.proxies.named(fault.Proxy) == nil {
			return fmt.Errorf("there is no proxy %q", fault.Proxy)
		}
	}
	changed := s.recorder.Now()
	wanted := map[string][]faultproxy.Fault{}
	for _, fault := range s.identify(phase.Faults) {
		wanted[fault.Proxy] = append(wanted[fault.Proxy], fault.Fault)
		s.recorder.BeginFault(fault.ID, history.Fault{
			Phase: phase.Name, Proxy: fault.Proxy, Effects: fault.Effects(), Description: fault.String(), Optional: fault.Optional,
			Partial: fault.Match != nil || fault.First > 0 || fault.Probability != nil && *fault.Probability < 1,
		})
	}
	s.faults.changes++
	defer s.recorder.EndFaults(changed)
	return s.applyFaults(s.ctx, wanted)
}

// liftFaultsExcept lifts the faults that the next phase does not repeat. It works after the run has ended, too.
func (s *Session) liftFaultsExcept(next []scenarios.Fault) error {
	s.faults.mu.Lock()
	defer s.faults.mu.Unlock()
	ctx := s.ctx
	if len(next) == 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), liftLimit)
		defer cancel()
	}
	kept := map[string][]faultproxy.Fault{}
	for _, fault := range s.identify(next) {
		if hasFault(s.faults.inForce[fault.Proxy], fault.ID) {
			kept[fault.Proxy] = append(kept[fault.Proxy], fault.Fault)
		}
	}
	defer s.recorder.EndFaultsExcept(func(proxy, id string) bool { return hasFault(kept[proxy], id) })
	return s.applyFaults(ctx, kept)
}

func (s *Session) applyFaults(ctx context.Context, wanted map[string][]faultproxy.Fault) error {
	s.faults.inForce = wanted
	var changes errgroup.Group
	for _, p := range s.proxies {
		if p.faulted || len(wanted[p.name]) > 0 {
			changes.Go(func() error { return p.setFaults(ctx, wanted[p.name]) })
		}
	}
	return changes.Wait()
}

func (p *proxy) setFaults(ctx context.Context, faults []faultproxy.Fault) (err error) {
	if p.remote != nil {
		err = p.remote.SetFaults(ctx, faults...)
	} else {
		err = p.local.SetFaults(faults...)
	}
	p.faulted = len(faults) > 0 || err != nil
	if err != nil {
		return fmt.Errorf("changing the faults of proxy %s: %w", p.name, err)
	}
	return nil
}

func hasFault(faults []faultproxy.Fault, id string) bool {
	return slices.ContainsFunc(faults, func(fault faultproxy.Fault) bool { return fault.ID == id })
}

// identify gives the next phase's faults their IDs. A fault that it repeats has the same ID as before, so that the
// proxy keeps holding its calls. A fault with `first` counts anew in each phase.
func (s *Session) identify(written []scenarios.Fault) []scenarios.Fault {
	faults := slices.Clone(written)
	for i := range faults {
		fault := &faults[i]
		hash := fnv.New32a()
		_ = json.NewEncoder(hash).Encode(fault.Fault) // A valid fault has a JSON form.
		if fault.First > 0 {
			fmt.Fprint(hash, s.faults.changes+1)
		}
		for taken := true; taken; fmt.Fprint(hash, "again") {
			fault.ID = fmt.Sprintf("%08x", hash.Sum32())
			taken = slices.ContainsFunc(faults[:i], func(other scenarios.Fault) bool { return other.Proxy == fault.Proxy && other.ID == fault.ID })
		}
	}
	return faults
}
