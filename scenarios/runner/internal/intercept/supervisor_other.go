//go:build !linux

package intercept

import (
	"fmt"
	"os/exec"
	"runtime"
)

// Supervisor stands for one that only Linux can have.
type Supervisor struct{}

// New tells why there is no interception here.
func New(Network) (*Supervisor, error) {
	return nil, unavailable(fmt.Errorf("it needs Linux, and this is %s", runtime.GOOS))
}

// Start is never reached.
func (*Supervisor) Start(cmd *exec.Cmd) error { return cmd.Start() }

// Close is never reached.
func (*Supervisor) Close() {}
