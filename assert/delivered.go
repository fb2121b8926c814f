package assert

import "time"

// Delivered holds when every request that was accepted in earlier phases has reached the upstream.
type Delivered struct {
	Calls  `yaml:",inline"`
	Within time.Duration `yaml:"within" chaos:"positive" doc:"They must have arrived within this time from the start of the phase; by default, by its end."`
}

func (*Delivered) name() string { return "delivered" }
