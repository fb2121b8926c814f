package assert

import (
	"fmt"
	"time"
)

// TimeoutFires holds when the target itself gave up on every stalled call in time.
type TimeoutFires struct {
	Calls     `yaml:",inline"`
	Within    time.Duration `yaml:"within" chaos:"required,positive" doc:"The longest that the target may wait, counted from each call."`
	NotBefore time.Duration `yaml:"not_before" doc:"The shortest that the target may wait, counted from each call."`
}

func (*TimeoutFires) name() string { return "timeout_fires" }

// Validate refuses limits that contradict each other.
func (c *TimeoutFires) Validate() error {
	if c.Within > 0 && c.NotBefore >= c.Within {
		return fmt.Errorf("not_before (%v) must be shorter than within (%v)", c.NotBefore, c.Within)
	}
	return nil
}

// Cancels holds when the target released the connection or stream of every stalled call in time.
type Cancels struct {
	Calls  `yaml:",inline"`
	Within time.Duration `yaml:"within" chaos:"required,positive" doc:"The longest that a stalled call may stay connected, counted from each call."`
}

func (*Cancels) name() string { return "cancels" }
