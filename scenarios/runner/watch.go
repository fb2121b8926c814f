package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner/internal/alerts"
	"github.com/chaos/chaos/scenarios/runner/internal/metrics"
	"github.com/chaos/chaos/scenarios/runner/internal/process"
	"github.com/chaos/chaos/scenarios/runner/internal/record"
)

// startWatching takes a first reading of every alert source and metric, so that a phase has one from before its start.
func (s *Session) startWatching() error {
	alerts.Watch(s.ctx, &s.watchers, s.web, s.scenario.Alerts, s.recorder)
	s.metrics().Watch(s.ctx, &s.watchers, s.recorder, s.scenario.Expectations(), s.expectations())
	s.startGuards()
	return nil
}

func (s *Session) metrics() metrics.Reader {
	return metrics.Reader{Client: s.web, Servers: s.scenario.Alerts}
}

// These are the limits that history.LogWatch documents.
const (
	logLinesWithText = 100
	logInterval      = 10 * time.Millisecond
	logTextBytes     = 500
)

// logWatch looks for one text in one service's output.
type logWatch struct {
	recorder *record.Recorder
	index    int
	text     []byte

	mu   sync.Mutex
	seen int
	last history.Time
}

func (s *Session) logWatches(service string) (watches []*logWatch) {
	watched := map[string]bool{}
	for _, e := range s.scenario.Expectations() {
		check, ok := e.Check.(*assert.Log)
		if !ok || check.Service != service || watched[check.Contains] {
			continue
		}
		watched[check.Contains] = true
		watch := &logWatch{recorder: s.recorder, text: []byte(check.Contains)}
		watches = append(watches, watch)
		described := history.LogWatch{Service: service, Contains: s.recorder.Redact(check.Contains)}
		s.recorder.Update(func(h *history.History) { watch.index, h.Logs = len(h.Logs), append(h.Logs, described) })
	}
	return watches
}

func (w *logWatch) look(output []byte) {
	if !bytes.Contains(output, w.text) {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	line := history.LogLine{At: w.recorder.Now()}
	w.seen++
	if w.seen <= logLinesWithText {
		text := w.recorder.Redact(string(output))
		line.Text = strings.ToValidUTF8(text[:min(len(text), logTextBytes)], "")
	} else if line.At-w.last < logInterval {
		return
	}
	w.last = line.At
	w.recorder.Update(func(h *history.History) { h.Logs[w.index].Lines = append(h.Logs[w.index].Lines, line) })
}

// runCommandChecks runs the phase's `command` checks while its faults still hold.
func (s *Session) runCommandChecks(phase scenarios.Phase) {
	for _, e := range phase.Expect {
		if check, ok := e.Check.(*assert.Command); ok && s.ctx.Err() == nil {
			run := s.runCommandCheck(check, filepath.Dir(e.File))
			run.Phase = phase.Name
			s.recorder.Update(func(h *history.History) { h.Commands = append(h.Commands, run) })
		}
	}
}

func (s *Session) runCommandCheck(check *assert.Command, dir string) history.Command {
	limit := check.Limit()
	ctx, cancel := context.WithTimeoutCause(s.ctx, limit, fmt.Errorf("it was still running after %v", limit))
	defer cancel()
	run := history.Command{Run: s.redactor.Command(check.Key()), Span: history.Span{Start: s.recorder.Now()}}
	var output process.Tail
	err := process.Run(ctx, process.Spec{Command: scenarios.Command(check.Run), Dir: dir, Output: &output})
	run.End, run.Output = s.recorder.Now(), s.recorder.Redact(output.Excerpt())
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		run.ExitCode = exit.ExitCode()
	} else if err != nil {
		run.ExitCode, run.Error = -1, s.recorder.Redact(err.Error())
	}
	return run
}
