package runner

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner/internal/process"
	"github.com/chaos/chaos/scenarios/runner/internal/traffic"
)

// runSetup resolves the scenario again after each step, since the next may use what it captured.
func (s *Session) runSetup() error {
	for i := range s.scenario.Setup {
		if err := s.runSetupStep(s.scenario.Setup[i]); err != nil {
			return fmt.Errorf("setup step %d: %w", i+1, err)
		}
	}
	return nil
}

func (s *Session) runSetupStep(step scenarios.SetupStep) error {
	answer, err := s.performSetup(step)
	if err != nil {
		return err
	}
	for name, from := range step.Capture {
		value, err := traffic.Capture(from, answer)
		if err != nil {
			return fmt.Errorf("capturing %s: %w", name, err)
		}
		s.values["var."+name], s.captured = value, append(s.captured, value)
	}
	return s.resolve()
}

// performSetup keeps the answer and the standard output out of its errors, since they may hold what was to be captured.
func (s *Session) performSetup(step scenarios.SetupStep) (history.Response, error) {
	if step.Command != nil {
		spec := process.Spec{Command: *step.Command, Dir: step.Dir}
		var printed process.Tail
		if len(step.Capture) > 0 {
			spec.Stdout = &printed
		}
		err := process.RunWithin(s.ctx, step.Timeout, spec)
		if err == nil && printed.Cut() {
			err = errors.New("it printed more than 512 KiB, which is too much to capture from")
		}
		return history.Response{Body: printed.String()}, err
	}
	ctx, cancel := context.WithTimeout(s.ctx, step.Timeout)
	defer cancel()
	answer, err := traffic.Once(ctx, step.HTTP, s.trafficEnvironment())
	if err == nil && answer.Status >= http.StatusBadRequest {
		err = fmt.Errorf("it was answered with %d %s", answer.Status, http.StatusText(answer.Status))
	}
	if err != nil {
		return answer, fmt.Errorf("%v: %w", step.Request, err)
	}
	return answer, nil
}
