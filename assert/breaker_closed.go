package assert

import "time"

// BreakerStaysClosed holds when calls keep flowing.
type BreakerStaysClosed struct {
	Calls `yaml:",inline"`
}

func (*BreakerStaysClosed) name() string { return "breaker_stays_closed" }

// BreakerCloses holds when the breaker was open as the previous phase ended, and calls are back at the baseline's share.
type BreakerCloses struct {
	Calls  `yaml:",inline"`
	Within time.Duration `yaml:"within" chaos:"positive" doc:"It must close within this time from the start of the phase; by default, within the phase."`
}

func (*BreakerCloses) name() string { return "breaker_closes" }
