package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner/internal/discover"
)

// Discovery is what a scenario's intercepted services called, apart from its proxies.
type Discovery struct {
	Dependencies []Dependency
	// Unresolved are the names that they looked up in vain.
	Unresolved []string
	// Daemon means that a service put itself in the background.
	Daemon bool
}

// Dependency is an address that a service called.
type Dependency struct {
	// Address is a host:port, or the path of a Unix socket.
	Address string
	// Proxy can stand for it. It is zero unless the address was reached.
	Proxy faultproxy.Config
	// Refused means that the address is public, and its host was not allowed.
	Refused bool
	// Problem is why the address was not reached, or why Proxy cannot read its calls.
	Problem error
}

// Exercise makes services call their dependencies. listening gives the addresses at which they listen by now.
type Exercise func(ctx context.Context, listening func() []netip.AddrPort) error

// Discover starts the scenario's services, watches what they call while exercise runs, and stops them. They reach no
// public address unless allow names its host. What was found is returned beside an error too, which it may explain.
func Discover(ctx context.Context, file *scenarios.File, options Options, allow []string, exercise Exercise) (Discovery, error) {
	network := &discover.Network{Allow: allow}
	defer network.Close()
	daemon, err := watchServices(ctx, file, options, network, exercise)
	// A service that pins a certificate has lost a connection to the watching, and that may have been its end.
	for known := 0; err != nil && ctx.Err() == nil && network.Found().Pinned() > known; {
		known = network.Found().Pinned()
		daemon, err = watchServices(ctx, file, options, network, exercise)
	}
	found := network.Found()
	if err == nil && found.Missed != nil {
		err = fmt.Errorf("some of its connections could not be watched, because %w", found.Missed)
	}
	discovery := Discovery{Unresolved: found.Unresolved, Daemon: daemon}
	for _, seen := range found.Seen {
		dependency := Dependency{Address: seen.Address.String(), Refused: seen.Refused, Problem: seen.Failure}
		if seen.Reached {
			dependency.Proxy, dependency.Refused, dependency.Problem = seen.Proxy(), false, seen.Opaque
		}
		discovery.Dependencies = append(discovery.Dependencies, dependency)
	}
	return discovery, err
}

// backgroundWait is how long a worker gets to pick up a job and call something new. Pollers often rest for a second.
const backgroundWait = 2 * time.Second

func watchServices(ctx context.Context, file *scenarios.File, options Options, network *discover.Network, exercise Exercise) (daemon bool, err error) {
	s := newSession(ctx, file, options)
	s.discovering = network
	err = s.start()
	if err == nil {
		err = exercise(s.ctx, func() []netip.AddrPort { return discover.Listening(s.processes()) })
	}
	for rest := backgroundWait; err == nil && rest > 0 && s.sleep(rest); {
		rest = backgroundWait - time.Since(network.Changed())
	}
	for _, service := range s.services {
		daemon = daemon || err == nil && service.InBackground()
	}
	h := s.Close()
	if h.Ending != history.Completed {
		err = cmp.Or(ctx.Err(), errors.New(h.Reason))
	}
	return daemon, err
}

func (s *Session) processes() (pids []int) {
	for _, service := range s.services {
		pids = slices.Concat(pids, service.Processes())
	}
	return pids
}
