package assert

import "time"

// BreakerProbes holds when a half-open breaker lets few calls through at once, and no sooner than its cooldown.
type BreakerProbes struct {
	Calls    `yaml:",inline"`
	Max      int           `yaml:"max" chaos:"positive" doc:"At most this many probes may be in flight at once."`
	Cooldown time.Duration `yaml:"cooldown" chaos:"positive" doc:"No probe may come sooner than this after the breaker opened."`
}

func (*BreakerProbes) name() string { return "breaker_probes" }
