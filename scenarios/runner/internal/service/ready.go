package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chaos/chaos/scenarios/runner/internal/process"
)

const (
	// A request costs little, so a service is found ready at once. A command starts a process each time.
	urlInterval     = 20 * time.Millisecond
	commandInterval = 100 * time.Millisecond
	// probeLimit gives up on a probe that a starting service accepted and never answers.
	probeLimit = 5 * time.Second
)

func (s *Service) awaitReady(run context.Context, started *instance) error {
	ctx, cancel := context.WithTimeout(run, s.spec.ReadyTimeout)
	defer cancel()
	interval := urlInterval
	if s.spec.Ready.Command != nil {
		interval = commandInterval
	}
	var reason error
	for {
		err := s.probe(ctx)
		if err == nil {
			return nil
		}
		// The probe that the deadline cut off says less than the one before it.
		if ctx.Err() == nil || reason == nil {
			reason = err
		}
		select {
		case <-time.After(interval):
		case <-started.dead:
			return errors.New("it exited before it was ready")
		case <-ctx.Done():
			if run.Err() != nil {
				return run.Err()
			}
			return fmt.Errorf("it was not ready within %v (%w)%s", s.spec.ReadyTimeout, reason, started.output.Quoted())
		}
	}
}

func (s *Service) probe(ctx context.Context) error {
	switch ready := s.spec.Ready; {
	case ready.Command != nil:
		return process.RunWithin(ctx, s.spec.ReadyTimeout, s.command(*ready.Command))
	case ready.URL != "":
		ctx, cancel := context.WithTimeout(ctx, probeLimit)
		defer cancel()
		return s.options.Probe(ctx, ready.URL)
	}
	return nil
}
