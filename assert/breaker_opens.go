package assert

import "time"

// BreakerOpens holds when a run of requests makes no call, waits on none and is answered fast.
type BreakerOpens struct {
	Calls    `yaml:",inline"`
	Within   time.Duration `yaml:"within" chaos:"positive" doc:"It must open within this time from the start of the phase; by default, within the phase."`
	MaxCalls int           `yaml:"max_calls" chaos:"positive" doc:"At most this many calls may be made from the start of the phase until it opens."`
}

func (*BreakerOpens) name() string { return "breaker_opens" }
