package process

import (
	"errors"
	"os/exec"
	"strconv"
	"syscall"

	"github.com/chaos/chaos/scenarios"
)

func platformCommand(c scenarios.Command) *exec.Cmd {
	attributes := &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	args := c.Args
	if c.Shell != "" {
		// cmd.exe does not undo the quoting that exec gives to arguments.
		args, attributes.CmdLine = []string{"cmd.exe"}, `cmd.exe /d /s /c "`+c.Shell+`"`
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.SysProcAttr = attributes
	return cmd
}

var errNoPause = errors.New("pause is not available on Windows")

// Pause fails, since Windows has no signal for it.
func (p *Process) Pause() error { return errNoPause }

// Resume fails like Pause.
func (p *Process) Resume() error { return errNoPause }

func (p *Process) terminate() { p.kill() }

func (p *Process) kill() {
	select {
	case <-p.exited: // Its number may be another program's by now.
	default:
		_ = exec.Command("taskkill", "/t", "/f", "/pid", strconv.Itoa(p.cmd.Process.Pid)).Run()
		_ = p.cmd.Process.Kill()
	}
}

// Windows has no shell to clean up after a runner that was killed.
const hasSupervisor = false

var supervisorCommand scenarios.Command

func arguments(c scenarios.Command) []string { return c.Args }

func (p *Process) killAtDeath(Stage) (*Cleanup, error) { return nil, nil }
