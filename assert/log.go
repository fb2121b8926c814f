package assert

import (
	"errors"
	"strings"
	"time"
)

// Log holds when a service prints a line that contains a text.
type Log struct {
	Service  string        `yaml:"service" chaos:"required,ref=service" doc:"The service whose output is read."`
	Contains string        `yaml:"contains" chaos:"required" doc:"Text that a line must contain."`
	Within   time.Duration `yaml:"within" chaos:"positive" doc:"The line must appear within this time from the start of the phase; by default, within the phase."`
	Window   `yaml:",inline"`
}

func (*Log) name() string      { return "log" }
func (c *Log) subject() string { return c.Service }

// Validate refuses a text that every line or no line contains.
func (c *Log) Validate() error {
	if c.Contains == "" || strings.Contains(c.Contains, "\n") {
		return errors.New("contains must be some text on one line")
	}
	return nil
}
