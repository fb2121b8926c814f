package runner

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner/internal/traffic"
)

func (s *Session) trafficEnvironment() traffic.Environment {
	return traffic.Environment{Target: s.scenario.Target, Trust: s.trust, Recorder: s.recorder, Browser: s.options.Browser, Direct: s.direct}
}

// destination is the URL that traffic goes to, as far as the scenario tells.
func (s *Session) destination(t scenarios.Traffic) string {
	address := s.scenario.Target
	switch {
	case t.Request != nil:
		address = traffic.Locate(address, t.Request.URL)
	case t.Steps != nil:
		address = traffic.Locate(address, t.Steps[0].Request.URL)
	case t.Browser != nil:
		address = traffic.Locate(address, t.Browser.URL)
	case t.GRPC != nil && t.GRPC.Target != "":
		address = t.GRPC.Target
	}
	if !strings.Contains(address, "://") {
		return "tcp://" + address
	}
	return address
}

func (s *Session) prepareTraffic() error {
	for position, spec := range s.scenario.Traffic {
		if spec.Observe != "" {
			s.recorder.Observe(spec.Observe, spec.Name)
			s.describeTraffic(history.Traffic{Name: spec.Name, Kind: history.ObservedTraffic, Request: "whatever passes " + spec.Observe})
			continue
		}
		source, err := traffic.New(s.ctx, spec, position, s.trafficEnvironment())
		if err != nil {
			return fmt.Errorf("traffic %s: %w", spec.Name, err)
		}
		s.addSource(source)
		// A journey's requests are on record under the names of its steps.
		if spec.Steps == nil {
			s.describeTraffic(source.Description)
		}
		for _, step := range source.Steps(s.ctx, position) {
			s.addSource(step)
			s.describeTraffic(step.Description)
		}
	}
	return nil
}

func (s *Session) addSource(source *traffic.Source) {
	s.atClose(source.Close)
	s.sources[source.Description.Name] = source
}

func (s *Session) describeTraffic(described history.Traffic) {
	s.recorder.Update(func(h *history.History) { h.Traffic = append(h.Traffic, described) })
}

func (s *Session) startTraffic() {
	var repeating context.Context
	repeating, s.stopRepeating = context.WithCancel(s.ctx)
	for _, spec := range s.scenario.Traffic {
		if spec.Command != nil && spec.Rate == 0 {
			s.sources[spec.Name].Repeat(repeating)
		}
		s.SetRate(spec.Name, spec.Rate)
	}
}

// rateIn is the rate of traffic during a phase. A browser keeps its own, since it could not reach that of requests.
func rateIn(phase scenarios.Phase, t scenarios.Traffic) scenarios.Rate {
	if phase.Rate == 0 || t.Rate == 0 || t.Browser != nil {
		return t.Rate
	}
	return phase.Rate
}

// pace sets the rates of a phase. It leaves alone those that neither it nor the phase before has a say in, since the
// caller of a session may have set them.
func (s *Session) pace(phase scenarios.Phase) {
	for _, spec := range s.scenario.Traffic {
		before, now := sentIn(s.paced, spec), sentIn(phase, spec)
		if before != now {
			s.SetRate(before, 0)
		}
		if before != now || phase.Rate != 0 || s.paced.Rate != 0 {
			s.SetRate(now, rateIn(phase, spec))
		}
	}
	s.paced = phase
}

// SetRate makes the named traffic flow at this rate; zero stops it. Observed traffic has no rate to set.
func (s *Session) SetRate(name string, rate scenarios.Rate) {
	if source := s.sources[name]; source != nil {
		source.SetRate(rate)
	}
}

// Send sends one request of the named traffic, and returns its record once it has ended or ctx has.
func (s *Session) Send(ctx context.Context, name string) history.Request {
	source := s.sources[name]
	if source == nil {
		return history.Request{Traffic: name, Outcome: history.NotSent, Response: &history.Response{Error: "the runner does not send this traffic"}}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	return source.Send(ctx)
}

// observedGrace is how long observed requests, whose timeouts are unknown, may take after the last phase.
const observedGrace = 5 * time.Second

func (s *Session) drainTraffic() {
	s.stopRepeating()
	var draining sync.WaitGroup
	for _, source := range s.sources {
		draining.Go(func() { source.Drain(s.ctx) })
	}
	observed := map[string]bool{}
	for _, p := range s.proxies {
		if name := s.recorder.Observe(p.name, ""); name != "" {
			observed[name] = true
		}
	}
	for deadline, pending := time.Now().Add(observedGrace), len(observed) > 0; pending && time.Now().Before(deadline) && s.sleep(drainInterval); {
		s.Inspect(func(h *history.History) {
			pending = anyPending(h, func(r *history.Request) bool { return observed[r.Traffic] })
		})
	}
	draining.Wait()
}
