package assert

import (
	"strings"
	"time"
)

// Check is one of the checks that [Catalog] lists. Its fields are its keys in a scenario file.
type Check interface {
	name() string
	// subject tells checks of one kind apart in a report.
	subject() string
	// skip is how much of the start of the phase it leaves out.
	skip() time.Duration
	traits() traits
	judge(*evaluation) finding
}

// traits are what the judging that is common to all checks must know about one.
type traits struct {
	// needsAttribution means that it may have to know which request made a call, which a serial run can show.
	needsAttribution bool
	// looksBack means that it rests on the calls of earlier phases too.
	looksBack bool
	// looksAhead means that something in a later phase can turn its pass into a failure.
	looksAhead bool
	// longRun is how it is judged on a long run, and reach how far it must then see before and after a call.
	longRun longRunRule
	reach   time.Duration
	// needsNoFault means that its failure counts even if the phase's faults hit nothing.
	needsNoFault bool
	// judgesAnswersOf is set if it would notice that these requests fail.
	judgesAnswersOf *Requests
}

// Catalog returns a fresh zero value of each check.
func Catalog() []Check {
	return []Check{
		&Responses{},
		&TimeoutFires{},
		&Cancels{},
		&DeadlinePropagates{},
		&Retries{},
		&NoDuplicateWrites{},
		&BreakerOpens{},
		&BreakerStaysClosed{},
		&BreakerProbes{},
		&BreakerCloses{},
		&FallbackRenders{},
		&BulkheadHolds{},
		&Delivered{},
		&FailsOver{},
		&Recovers{},
		&AlertFires{},
		&AlertResolves{},
		&AlertSilent{},
		&Metric{},
		&Log{},
		&Command{},
	}
}

// Name returns the key of a check in a scenario file, as in "timeout_fires".
func Name(c Check) string { return c.name() }

// Window is the part of its phase that a check looks at.
type Window struct {
	After time.Duration `yaml:"after" doc:"Skip this much of the start of the phase."`
}

func (w Window) skip() time.Duration { return w.After }

// Requests selects the requests that a check looks at.
type Requests struct {
	Window  `yaml:",inline"`
	Traffic []string `yaml:"traffic" chaos:"ref=traffic" doc:"Look only at the requests of this traffic; by default, at all."`
}

func (r Requests) subject() string { return strings.Join(r.Traffic, ", ") }

// Calls selects the calls that a check looks at, and the requests behind them.
type Calls struct {
	Proxy    string `yaml:"proxy" chaos:"required,ref=proxy" doc:"The proxy that the calls go through; it may be left out where there is only one."`
	Match    *Match `yaml:"match" doc:"Look only at the calls that match."`
	Requests `yaml:",inline"`
}

func (c Calls) subject() string {
	if c.Match == nil {
		return c.Proxy
	}
	return c.Proxy + " " + c.Match.String()
}
