package runner

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/faultproxy/ports"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner/internal/discover"
	"github.com/chaos/chaos/scenarios/runner/internal/record"
	"github.com/chaos/chaos/scenarios/runner/internal/redact"
	"github.com/chaos/chaos/scenarios/runner/internal/service"
	"github.com/chaos/chaos/scenarios/runner/internal/traffic"
	"github.com/chaos/chaos/scenarios/runner/internal/web"
	"github.com/chaos/chaos/scenarios/runner/internal/workers"
)

// Session is a scenario that is set up, for a caller that decides on phases and traffic as it goes.
// Its methods are safe for concurrent use. The caller must call Close.
type Session struct {
	file    *scenarios.File
	options Options
	// ctx ends with the run. Its cause is an ending, unless the run was interrupted.
	ctx      context.Context
	cancel   context.CancelCauseFunc
	recorder *record.Recorder
	redactor *redact.Redactor
	// watchers are the goroutines that end with ctx.
	watchers sync.WaitGroup

	// These are set while starting, and only read afterwards.
	bindings
	seed     int64
	ports    ports.Reservations
	web      *web.Client
	proxies  proxySet
	services map[string]*service.Service
	workers  *workers.Finder
	sources  map[string]*traffic.Source
	guards   []*guard
	// discovering takes the connections that match no proxy, for [Discover]. It is nil otherwise.
	discovering *discover.Network
	// teardown is run in reverse once recording has stopped.
	teardown []func() error

	faults faultState

	// mu keeps changes of phase apart from each other and from Close.
	mu sync.Mutex
	phaseState
	stopRepeating context.CancelFunc
	closed        *history.History
}

// ending is why a run stopped early.
type ending struct {
	kind history.Ending
	error
}

// Start sets a scenario up: proxies, services, setup steps and guards. It begins no phase and sends no traffic.
func Start(ctx context.Context, file *scenarios.File, options Options) (*Session, error) {
	s := newSession(ctx, file, options)
	if s.start() != nil {
		return nil, errors.New(s.Close().Reason)
	}
	return s, nil
}

func newSession(ctx context.Context, file *scenarios.File, options Options) *Session {
	s := &Session{
		file: file, options: options, redactor: redact.New(), stopRepeating: func() {},
		services: map[string]*service.Service{}, sources: map[string]*traffic.Source{}, workers: workers.NewFinder(),
	}
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	s.recorder = record.New(s.redactor, options.Archive)
	return s
}

func (s *Session) start() error {
	for _, step := range []func() error{
		s.chooseSeed, s.bindRunValues, s.startProxies, s.liftAtEnd, s.startProgress,
		s.startServices, s.runSetup, s.prepareTraffic, s.startWatching,
	} {
		if err := cmp.Or(step(), s.ctx.Err()); err != nil {
			return s.end(history.SetupFailed, err)
		}
	}
	return nil
}

// chooseSeed comes first, so that a run that cannot be set up still has its name and seed.
func (s *Session) chooseSeed() error {
	s.values = map[string]string{"run.id": s.recorder.RunID()}
	if err := s.resolve(); err != nil {
		return err
	}
	s.seed = *cmp.Or(s.options.Seed, s.scenario.Seed, new(rand.Int64N(1_000_000)))
	name, seed := s.recorder.Redact(s.scenario.Name), s.seed
	s.recorder.Update(func(h *history.History) { h.Name, h.Seed = name, seed })
	return nil
}

// end stops the run, unless it has stopped already, and returns why it did.
func (s *Session) end(kind history.Ending, err error) error {
	s.cancel(ending{kind, err})
	return errors.New(s.recorder.Redact(context.Cause(s.ctx).Error()))
}

// Scenario is the scenario with this run's values. The caller must not change it.
func (s *Session) Scenario() *scenarios.Scenario { return s.scenario }

// Inspect shows look the history so far, which is valid only during the call. look must not call the session.
func (s *Session) Inspect(look func(*history.History)) {
	s.proxies.flush(s.ctx)
	s.recorder.Inspect(look)
}

// snapshot is for reading that may take long, which would keep the guards from the history.
func (s *Session) snapshot() *history.History {
	s.proxies.flush(s.ctx)
	return s.recorder.Snapshot()
}

// Done is closed when a guard has tripped, a service has died or the context has ended. The caller should then call Close.
func (s *Session) Done() <-chan struct{} { return s.ctx.Done() }

// progressInterval keeps a live view moving, and bounds what the history of a killed run lacks.
const progressInterval = 200 * time.Millisecond

func (s *Session) startProgress() error {
	if s.options.Progress != nil {
		s.watchers.Go(func() {
			repeatSparingly(s.ctx, progressInterval, func() { s.recorder.Inspect(s.options.Progress) })
		})
	}
	return nil
}

// liftAtEnd sees to it that nothing outlasts a tripped guard, however long the caller takes to call Close.
func (s *Session) liftAtEnd() error {
	s.watchers.Go(func() {
		<-s.ctx.Done()
		s.liftAllFaults()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.runUndos()
	})
	return nil
}

// Close lifts all faults, lets requests in flight finish, stops all that was started and returns the history.
func (s *Session) Close() *history.History {
	s.liftAllFaults() // Another goroutine may hold the mutex for as long as an action takes.
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed != nil {
		return s.closed
	}
	s.finishLastPhase()
	_ = s.end(history.Completed, errors.New("the session is closed"))
	h := s.recorder.Stop()
	s.closed = h
	s.describeEnding(h)

	for _, undo := range slices.Backward(s.teardown) {
		if err := undo(); err != nil {
			h.Leftovers = append(h.Leftovers, s.recorder.Redact(err.Error()))
		}
	}
	s.mu.Unlock()
	s.watchers.Wait()
	s.mu.Lock()
	return h
}

// finishLastPhase ends the last phase, and lets its requests finish.
func (s *Session) finishLastPhase() {
	s.liftAllFaults()
	s.runUndos()
	s.drainTraffic()
	s.proxies.flush(s.ctx)
}

func (s *Session) describeEnding(h *history.History) {
	stop, ours := errors.AsType[ending](context.Cause(s.ctx))
	if !ours {
		stop = ending{history.Interrupted, errors.New("the run was interrupted")}
	}
	h.Ending = stop.kind
	if stop.kind != history.Completed {
		h.Reason = s.recorder.Redact(stop.Error())
	}
}

// atClose adds a step to the teardown.
func (s *Session) atClose(undo func()) {
	s.teardown = append(s.teardown, func() error {
		undo()
		return nil
	})
}
