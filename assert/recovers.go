package assert

import "time"

// Recovers holds when answers and latency are like the baseline's again, and stay so.
type Recovers struct {
	Within   time.Duration `yaml:"within" chaos:"positive" doc:"It must recover within this time from the start of the phase; by default, within the phase."`
	Requests `yaml:",inline"`
}

func (*Recovers) name() string { return "recovers" }
