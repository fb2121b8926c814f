// Package service starts, watches and stops the services of a scenario.
package service

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner/internal/process"
)

const (
	// stopGrace is how long a service may take to end on SIGTERM.
	stopGrace = 3 * time.Second
	// stopCommandLimit leaves time for a command that stops containers, which get 10 s each.
	stopCommandLimit = time.Minute
	// daemonCheck is how soon the death of a daemon is noticed. Each look reads all of /proc.
	daemonCheck = 500 * time.Millisecond
)

// Options connect a service to its run.
type Options struct {
	RunDir string
	// Launch, if set, starts its command; see [process.Spec].
	Launch func(*exec.Cmd) error
	// Line gets each line of output, which is valid only during the call.
	Line func([]byte)
	// Started hears of each start, and is given the means to list the processes.
	Started func(processes func() []int)
	// Died hears of an exit that nobody asked for.
	Died func(status string, output *process.Tail)
	// Starved hears of each time, once the service is ready, in which it was short of CPU.
	Starved func(from, to time.Time)
	// Probe reports why a ready URL is not ready.
	Probe func(ctx context.Context, url string) error
}

// Service is a service that can be started and stopped many times, from one goroutine.
type Service struct {
	spec    scenarios.Service
	options Options
	// user is nil for the runner's own.
	user    *process.User
	current *instance
}

// instance is a service from one start to its end.
type instance struct {
	process *process.Process
	// stopCleanup runs the stop command if the runner is killed.
	stopCleanup *process.Cleanup
	output      process.Tail
	expected    atomic.Bool
	// inBackground is set once a daemon's command has exited and left it running.
	inBackground atomic.Bool
	// dead is closed once Died has been told.
	dead chan struct{}
}

// New returns a service that is not running.
func New(spec scenarios.Service, options Options) *Service {
	return &Service{spec: spec, options: options}
}

// Start starts the service and waits until it is ready.
func (s *Service) Start(ctx context.Context) error {
	if s.current != nil {
		return errors.New("it is already running")
	}
	var err error
	s.user, err = process.FindUser(s.spec.User)
	if err != nil {
		return err
	}
	if err := s.prepareRunDir(); err != nil {
		return err
	}
	started := &instance{dead: make(chan struct{})}
	spec := s.command(s.spec.Command)
	spec.Stage, spec.Launch, spec.Daemon = process.StopServices, s.options.Launch, s.spec.Daemon
	spec.Output = io.MultiWriter(&started.output, &lineSplitter{line: s.options.Line})
	started.process, err = process.Start(spec)
	if err != nil {
		return err
	}
	s.current = started
	s.options.Started(started.process.Family)
	go s.watch(started)
	if s.spec.Stop != nil {
		started.stopCleanup, err = process.AddCleanup(process.StopServices, s.command(*s.spec.Stop))
		if err != nil {
			return err
		}
	}
	if err := s.awaitReady(ctx, started); err != nil {
		return err
	}
	go started.process.WatchStarvation(s.options.Starved)
	return nil
}

// Processes lists those of a service that is running.
func (s *Service) Processes() []int { return s.current.process.Family() }

// InBackground reports whether a service that was started has put itself in the background.
func (s *Service) InBackground() bool { return s.current.inBackground.Load() }

func (s *Service) command(c scenarios.Command) process.Spec {
	return process.Spec{Command: c, Dir: s.spec.Dir, Env: s.spec.Env, User: s.user}
}

func (s *Service) watch(started *instance) {
	<-started.process.Exited()
	if started.expected.Load() {
		return
	}
	status := started.process.Status()
	// With a stop command, a clean exit is a launcher that is done, such as `docker compose up -d`.
	if s.spec.Stop != nil && status.Success() {
		return
	}
	how := status.String()
	if s.spec.Daemon && status.Success() && started.process.Family() != nil {
		started.inBackground.Store(true)
		for started.process.Family() != nil {
			time.Sleep(daemonCheck)
		}
		how = "in the background"
	}
	if started.expected.Load() {
		return
	}
	s.options.Died(how, &started.output)
	close(started.dead)
}

// Stop ends the service in good order. It does nothing if the service is not running.
func (s *Service) Stop() error {
	started := s.current
	if started == nil {
		return nil
	}
	s.current = nil
	started.expected.Store(true)
	defer started.process.Stop(stopGrace)
	if s.spec.Stop == nil {
		return nil
	}
	defer started.stopCleanup.Cancel()
	if err := process.RunWithin(context.Background(), stopCommandLimit, s.command(*s.spec.Stop)); err != nil {
		return fmt.Errorf("its stop command failed: %w", err)
	}
	return nil
}

// Kill ends the service as a crash would.
func (s *Service) Kill() error {
	if err := s.signalable(); err != nil {
		return err
	}
	s.current.expected.Store(true)
	s.current.process.Kill()
	return s.Stop()
}

// Pause freezes the service.
func (s *Service) Pause() error {
	if err := s.signalable(); err != nil {
		return err
	}
	return s.current.process.Pause()
}

// Resume undoes Pause, unless the service has been stopped since.
func (s *Service) Resume() error {
	if s.current == nil {
		return nil
	}
	return s.current.process.Resume()
}

// signalable refuses an action that would do nothing, since checks would then pass untested.
func (s *Service) signalable() error {
	if s.current == nil {
		return errors.New("it is not running")
	}
	if s.InBackground() {
		return nil
	}
	select {
	case <-s.current.process.Exited():
		return errors.New("its command has exited, so there is no process to signal; use `run` with `undo`")
	default:
		return nil
	}
}
