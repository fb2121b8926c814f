// Package process runs other programs so that none of their descendants outlives the runner.
package process

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/chaos/chaos/scenarios"
)

// tagVariable marks all descendants of a process, also those that leave its group.
const tagVariable = "CHAOS_PROCESS"

// outputWait bounds the wait for the last output, since a background child can hold the output open for good.
const outputWait = 500 * time.Millisecond

// daemonPoll is often enough not to slow the end of a run, and each look reads all of /proc.
const daemonPoll = 50 * time.Millisecond

// Spec says what to run.
type Spec struct {
	Command scenarios.Command
	Dir     string
	// Env is added to the runner's environment.
	Env map[string]string
	// User is nil for the runner's own.
	User *User
	// Output gets both streams, unless Stdout is set.
	Output, Stdout io.Writer
	// Stage is when it is killed, if the runner dies.
	Stage Stage
	// Daemon means that it may put itself in the background.
	Daemon bool
	// Launch, if set, takes the place of cmd.Start.
	Launch func(cmd *exec.Cmd) error
	// Starved, if set, hears from Run of each time in which the program was short of CPU.
	Starved func(from, to time.Time)
}

// Process is a program in a process group of its own.
type Process struct {
	cmd     *exec.Cmd
	tag     string
	cleanup *Cleanup
	exited  chan struct{}
	// silent is closed once no process holds the output open any more.
	silent chan struct{}
}

var running sync.Map // of *Process

// Start starts a program. The caller must call Stop or Kill, even after it has exited.
func Start(spec Spec) (*Process, error) {
	p := &Process{cmd: command(spec), tag: tagVariable + "=" + rand.Text(), exited: make(chan struct{}), silent: make(chan struct{})}
	p.cmd.Env = append(p.cmd.Env, p.tag)
	if spec.Daemon {
		file, err := p.tagFile()
		if err != nil {
			return nil, err
		}
		defer file.Close()
		p.cmd.ExtraFiles = []*os.File{file}
	}
	// The pipes are ours rather than exec's, so that the exit is seen at once while children keep printing.
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	p.cmd.Stdout, p.cmd.Stderr = writer, writer
	if spec.Stdout != nil {
		p.cmd.Stdout, p.cmd.WaitDelay = spec.Stdout, outputWait
	}
	launch := spec.Launch
	if launch == nil {
		launch = (*exec.Cmd).Start
	}
	if err := launch(p.cmd); err != nil {
		_ = reader.Close()
		return nil, explainDenial(err, spec)
	}
	go func() {
		defer close(p.silent)
		defer reader.Close()
		_, _ = io.Copy(spec.Output, reader)
	}()
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait() // Status tells how it went.
	}()
	p.cleanup, err = p.killAtDeath(spec.Stage)
	if err != nil {
		p.Kill()
		return nil, err
	}
	running.Store(p, nil)
	return p, nil
}

// explainDenial names the folder, since the system blames the program also when it is the folder that is closed.
func explainDenial(err error, spec Spec) error {
	if spec.User == nil || !errors.Is(err, os.ErrPermission) {
		return err
	}
	return fmt.Errorf("%w; its user must be allowed to run the program, and to enter its dir, %s", err, spec.Dir)
}

func command(spec Spec) *exec.Cmd {
	cmd := platformCommand(spec.Command)
	cmd.Dir = spec.Dir
	cmd.Env = cmd.Environ()
	if spec.User != nil {
		spec.User.applyTo(cmd)
	}
	for name, value := range spec.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// Exited is closed when the program itself has exited.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Status waits for the program to exit and for its last output, and tells how it ended.
func (p *Process) Status() *os.ProcessState {
	<-p.exited
	await(p.silent, outputWait)
	return p.cmd.ProcessState
}

// Stop asks the program and its descendants to end, and kills what is left after grace.
func (p *Process) Stop(grace time.Duration) {
	deadline := time.Now().Add(grace)
	p.terminate()
	await(p.exited, grace)
	await(p.silent, time.Until(deadline))
	// A daemon holds no output open. Its tag file tells when it has ended.
	for p.cmd.ExtraFiles != nil && time.Now().Before(deadline) && p.tagged() != nil {
		time.Sleep(daemonPoll)
	}
	p.Kill()
}

// Kill ends the program and its descendants at once.
func (p *Process) Kill() {
	p.kill()
	p.Status()
	p.forget()
}

func (p *Process) forget() {
	running.Delete(p)
	p.cleanup.Cancel()
}

// KillAll kills everything that Start started. No clean-up can be cancelled afterwards.
func KillAll() {
	freezeCleanups()
	for p := range running.Range {
		p.(*Process).kill()
	}
}

// Run runs a program to its end, or kills it when ctx ends. What it leaves running in the background
// is spared, since an undo command may well start a daemon. The error is an *ExitError for a non-zero exit.
func Run(ctx context.Context, spec Spec) error {
	p, err := Start(spec)
	if err != nil {
		return err
	}
	if spec.Starved != nil {
		go p.watchStarvation(nil, spec.Starved)
	}
	select {
	case <-p.exited:
	case <-ctx.Done():
		p.Kill()
		return context.Cause(ctx)
	}
	defer p.forget()
	if status := p.Status(); !status.Success() {
		return &exec.ExitError{ProcessState: status}
	}
	return nil
}

// RunWithin is Run with a time limit, and with the end of the output in its error.
func RunWithin(ctx context.Context, limit time.Duration, spec Spec) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it was still running after %v", limit))
	defer cancel()
	var tail Tail
	spec.Output = &tail
	if err := Run(ctx, spec); err != nil {
		return fmt.Errorf("%w%s", err, tail.Quoted())
	}
	return nil
}

func await(event <-chan struct{}, limit time.Duration) {
	select {
	case <-event:
	case <-time.After(limit):
	}
}
