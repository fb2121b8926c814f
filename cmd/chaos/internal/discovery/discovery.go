// Package discovery starts a command, finds where it listens and what it calls, and writes that down as a scenario.
package discovery

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/chaos/chaos/cmd/chaos/internal/importer"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner"
)

// Options say what to start, and what to send to it.
type Options struct {
	Command []string
	// Requests and Headers are as [importer.Typed.Requests] takes them.
	Requests, Headers []string
	// Document, if set, gives the traffic of a file that the user named. host is the service's, or empty before it runs.
	Document func(options importer.OpenAPIOptions, host string) (*importer.Traffic, error)
	// Port picks one of several. Worker means that the service listens on none.
	Port   uint16
	Worker bool
	// Allow names hosts that may be reached at a public address. Each of Stubs is URL or URL=JSON.
	Allow, Stubs []string
	Runner       runner.Options
}

// Service is what was found.
type Service struct {
	// Target is empty for a worker, and Traffic then nil.
	Target  string
	Traffic *importer.Traffic

	command []string
	dir     string
	// ready is a URL that tells when it has started.
	ready      string
	otherPorts []uint16
	stubs      []proxy
	found      runner.Discovery
	// unset are the variables that stand for typed secrets, and that the user's environment lacks.
	unset []string
}

// UsageError is a mistake in the options, found before anything was started.
type UsageError struct{ error }

// Find runs the command for a few seconds. With any error but a [UsageError], it still returns what it saw.
func Find(ctx context.Context, options Options) (*Service, error) {
	s, e, err := prepare(options)
	if err != nil {
		return nil, UsageError{err}
	}
	s.found.Daemon = true // It may be one, for all that is known yet.
	file, err := s.Load(scenarios.Unsaved)
	if err != nil {
		return nil, UsageError{err}
	}
	s.found, err = runner.Discover(ctx, file, options.Runner, options.Allow, func(ctx context.Context, listening func() []netip.AddrPort) error {
		if options.Worker {
			return nil
		}
		return e.run(ctx, listening)
	})
	s.Target, s.Traffic, s.ready, s.otherPorts = e.target, e.traffic, e.ready, e.otherPorts
	return s, err
}

func prepare(options Options) (*Service, *exercise, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, nil, err
	}
	typed := importer.NewTyped(os.Environ())
	s := &Service{command: typed.Arguments(options.Command), dir: dir}
	for _, text := range options.Stubs {
		stub, err := parseStub(text)
		if err != nil {
			return nil, nil, err
		}
		s.stubs = append(s.stubs, stub)
	}
	e := &exercise{options: options, typed: typed}
	traffic, err := e.givenTraffic()
	if err != nil {
		return nil, nil, err
	}
	if err := s.export(typed.Values()); err != nil {
		return nil, nil, err
	}
	if traffic == nil {
		return s, e, nil
	}
	if options.Worker {
		return nil, nil, errors.New("--port 0 is for a worker that takes no requests, so it goes with no traffic")
	}
	_, err = scenarios.Parse("the traffic", []byte("target: http://localhost\n"+traffic.YAML), scenarios.Options{})
	if err != nil && traffic.Env != nil && options.Requests == nil {
		err = fmt.Errorf("the traffic takes its secrets from the environment; set %s", strings.Join(traffic.Env, ", "))
	}
	return s, e, err
}

// export puts typed secrets in this process's environment, where the scenario reads them.
func (s *Service) export(values map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if _, set := os.LookupEnv(name); set {
			continue
		}
		s.unset = append(s.unset, name)
		if err := os.Setenv(name, values[name]); err != nil {
			return err
		}
	}
	return nil
}
