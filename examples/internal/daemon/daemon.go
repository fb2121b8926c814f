// Package daemon runs servers on loopback for the length of a test.
package daemon

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// patience is generous because a busy machine must not fail a test.
const patience = 90 * time.Second

// Process is a running server.
type Process struct {
	t      testing.TB
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

// Start runs cmd until the test ends, and shows its output if the test fails.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	p := &Process{t: t, cmd: cmd, log: log.Name(), exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // a server that is told to stop may exit with any code
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Stop()
		if output := p.Output(); t.Failed() {
			t.Logf("%s:\n%s", cmd.Path, output[max(0, len(output)-3000):])
		}
	})
	return p
}

// Output is what the process has printed so far.
func (p *Process) Output() string {
	output, err := os.ReadFile(p.log)
	if err != nil {
		p.t.Error(err)
	}
	return string(output)
}

// Await returns once ready succeeds. It ends the test if the process exits first.
func (p *Process) Await(ready func() error) {
	p.t.Helper()
	deadline := time.After(patience)
	for err := ready(); err != nil; err = ready() {
		select {
		case <-p.exited:
			p.t.Fatalf("%s ended (%v) before it was ready: %v", p.cmd.Path, p.cmd.ProcessState, err)
		case <-deadline:
			p.t.Fatalf("%s is not ready after %v: %v", p.cmd.Path, patience, err)
		case <-time.After(25 * time.Millisecond):
		}
	}
}

// AwaitPort returns once addr accepts connections.
func (p *Process) AwaitPort(addr string) {
	p.t.Helper()
	p.Await(func() error {
		conn, err := net.Dial("tcp", addr)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

// Wait returns once the process has ended by itself.
func (p *Process) Wait() {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatalf("%s still runs after %v", p.cmd.Path, patience)
	}
}

// Stop asks the process to end, and kills it if it lingers.
func (p *Process) Stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-p.exited:
	case <-time.After(5 * time.Second):
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
}
