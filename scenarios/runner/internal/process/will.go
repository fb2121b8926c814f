package process

import (
	"fmt"
	"io"
	"os/exec"
	"sync"
	"sync/atomic"
)

var dying atomic.Bool

// Will is a command that is run if the runner dies without revoking it, as after kill -9.
// It is nil on Windows, which has no such thing.
type Will struct {
	executor *exec.Cmd
	pipe     io.Writer
	revoked  sync.Once
}

// NewWill leaves the command with a small shell process that outlives the runner.
func NewWill(spec Spec) (*Will, error) {
	var supported bool
	if spec.Command, supported = executor(spec.Command); !supported {
		return nil, nil
	}
	will := &Will{executor: command(spec)}
	var err error
	if will.pipe, err = will.executor.StdinPipe(); err == nil {
		err = will.executor.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("starting the clean-up process: %w", err)
	}
	return will, nil
}

// Revoke makes sure that the command is never run.
func (w *Will) Revoke() {
	if w == nil || dying.Load() {
		return
	}
	w.revoked.Do(func() {
		_, _ = io.WriteString(w.pipe, "\n")
		_ = w.executor.Wait()
	})
}
