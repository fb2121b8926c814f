package assert

import (
	"fmt"
	"time"
)

// Command holds when a command, run at the end of the phase and under its faults, exits with 0.
type Command struct {
	Run     CommandLine   `yaml:"run" chaos:"short,required" doc:"The command: a string runs in the shell, a list directly."`
	Timeout time.Duration `yaml:"timeout" chaos:"positive" doc:"How long it may run; 30s by default."`
}

// CommandLine is a string for the shell, or a list that is run directly. Exactly one field is set.
type CommandLine struct {
	Shell string
	Args  []string
}

func (*Command) name() string        { return "command" }
func (*Command) skip() time.Duration { return 0 }
func (c *Command) subject() string   { return c.Key() }

// Key identifies the command, for [history.Command].
func (c *Command) Key() string {
	if c.Run.Shell != "" {
		return c.Run.Shell
	}
	return fmt.Sprintf("%q", c.Run.Args)
}
