//go:build unix

package process

import (
	"fmt"
	"os/exec"
	"syscall"

	"github.com/chaos/chaos/scenarios"
)

const (
	shell         = "/bin/sh"
	hasSupervisor = true
)

// supervisorCommand has an argument that tells readers of `ps` what it is.
var supervisorCommand = scenarios.Command{Args: []string{shell, "-s", "chaos-cleanup"}}

func arguments(c scenarios.Command) []string {
	if c.Shell != "" {
		return []string{shell, "-c", c.Shell}
	}
	return c.Args
}

func platformCommand(c scenarios.Command) *exec.Cmd {
	args := arguments(c)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

// Pause freezes the program and its descendants.
func (p *Process) Pause() error { return p.signal(syscall.SIGSTOP) }

// Resume undoes Pause.
func (p *Process) Resume() error { return p.signal(syscall.SIGCONT) }

func (p *Process) terminate() {
	_ = p.signal(syscall.SIGTERM)
	_ = p.Resume() // A frozen process would not act on the signal.
}

func (p *Process) kill() { _ = p.signal(syscall.SIGKILL) }

func (p *Process) signal(signal syscall.Signal) error {
	group := p.cmd.Process.Pid
	err := syscall.Kill(-group, signal)
	for _, pid := range p.tagged() {
		if other, _ := syscall.Getpgid(pid); other != group && syscall.Kill(pid, signal) == nil {
			err = nil
		}
	}
	return err
}

// killScript does what kill does, for when the runner no longer can.
const killScript = `kill -s KILL -- -%d
for file in $(grep -laF -- %[2]s /proc/[0-9]*/environ; find /proc/[0-9]*/fd/3 -maxdepth 0 -lname \*%[2]s\*); do
pid=${file#/proc/}; kill -s KILL "${pid%%%%/*}"; done`

func (p *Process) killAtDeath(stage Stage) (*Cleanup, error) {
	return addStep(stage, fmt.Sprintf(killScript, p.cmd.Process.Pid, quote(p.tag)))
}
