package runner

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner/internal/process"
	"github.com/chaos/chaos/scenarios/runner/internal/service"
)

func (s *Session) startServices() error {
	for _, spec := range s.scenario.Services {
		launch, err := s.intercept(&spec)
		if err != nil {
			return ofService(spec.Name, err)
		}
		svc := service.New(spec, service.Options{
			Launch:  launch,
			RunDir:  s.values["run.dir"],
			Line:    s.watchOutput(spec.Name),
			Started: func(processes func() []int) { s.workers.Track(spec.Name, processes) },
			Died:    func(status string, output *process.Tail) { s.noteExit(spec.Name, status, output) },
			Starved: s.recorder.Starved(spec.Name),
			Probe:   func(ctx context.Context, address string) error { return s.web.Ready(ctx, s.direct(address)) },
		})
		s.services[spec.Name] = svc
		s.teardown = append(s.teardown, func() error { return ofService(spec.Name, svc.Stop()) })
		if err := svc.Start(s.ctx); err != nil {
			return ofService(spec.Name, err)
		}
	}
	s.awaitPorts()
	return nil
}

func ofService(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("service %s: %w", name, err)
}

func (s *Session) noteExit(name, status string, output *process.Tail) {
	death := history.Death{Service: name, At: s.recorder.Now(), Status: status, Output: s.recorder.Redact(output.Excerpt())}
	s.recorder.Update(func(h *history.History) { h.Deaths = append(h.Deaths, death) })
	_ = s.end(history.ServiceDied, fmt.Errorf("service %s exited by itself (%s)%s", name, status, output.Quoted()))
}

// portWait is how long a service without `ready` gets to open its port. That is enough for a JVM.
const portWait = 10 * time.Second

// awaitPorts stands in for a missing `ready`: it waits until the local target and upstreams take connections.
// One that never does shows in the baseline.
func (s *Session) awaitPorts() {
	if !slices.ContainsFunc(s.scenario.Services, func(spec scenarios.Service) bool { return spec.Ready == scenarios.Ready{} }) {
		return
	}
	addresses := []string{s.scenario.Target}
	for _, spec := range s.scenario.Proxies {
		if spec.Socket == "" {
			addresses = append(addresses, spec.Upstream)
		}
	}
	for _, traffic := range s.scenario.Traffic {
		addresses = append(addresses, s.destination(traffic))
	}
	deadline := time.Now().Add(portWait)
	for _, address := range addresses {
		place, err := url.Parse(address)
		// Knocking at a proxy would count as a call.
		if err != nil || !isLoopback(place.Hostname()) || slices.ContainsFunc(s.proxies, func(p *proxy) bool { return strings.HasSuffix(p.address, ":"+place.Port()) }) {
			continue
		}
		for s.web.Ready(s.ctx, "tcp://"+place.Host) != nil && time.Now().Before(deadline) && s.sleep(20*time.Millisecond) {
		}
	}
}

// outputMu keeps the lines of parallel runs whole.
var outputMu sync.Mutex

// watchOutput returns the reader of a service's lines, which echoes them and looks for what `log` checks ask about.
func (s *Session) watchOutput(name string) func([]byte) {
	watches := s.logWatches(name)
	return func(line []byte) {
		for _, watch := range watches {
			watch.look(line)
		}
		if s.options.Output != nil {
			outputMu.Lock()
			defer outputMu.Unlock()
			fmt.Fprintf(s.options.Output, "%s | %s\n", name, s.recorder.Redact(string(line)))
		}
	}
}
