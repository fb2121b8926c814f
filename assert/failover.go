package assert

import (
	"fmt"
	"time"
)

// FailsOver holds when calls move from one proxy to another and requests succeed.
type FailsOver struct {
	From     string        `yaml:"from" chaos:"required,ref=proxy" doc:"The proxy of the instance that fails."`
	To       string        `yaml:"to" chaos:"required,ref=proxy" doc:"The proxy of the instance that takes over."`
	Within   time.Duration `yaml:"within" chaos:"positive" doc:"It must take over within this time from the start of the phase; by default, within the phase."`
	Match    *Match        `yaml:"match" doc:"Look only at the calls that match."`
	Requests `yaml:",inline"`
}

func (*FailsOver) name() string      { return "fails_over" }
func (c *FailsOver) subject() string { return c.From + " to " + c.To }

// Validate refuses a failover from a proxy to itself.
func (c *FailsOver) Validate() error {
	if c.From != "" && c.From == c.To {
		return fmt.Errorf("from and to are both %q; give each instance a proxy of its own", c.From)
	}
	return nil
}
