package history

// Audit is what an audit did, phase by phase. It holds no results: those are read from the records.
type Audit struct {
	// Dependencies are the proxies that it was allowed to fault.
	Dependencies []Dependency `json:"dependencies"`
	// Vars name the values that were given on the command line.
	Vars []string `json:"vars,omitempty"`
	// Steps are in the order of their phases.
	Steps []Step `json:"steps,omitempty"`
	// Notes tell what it left out, and why.
	Notes []string `json:"notes,omitempty"`
}

// Dependency is what the scenario says of the dependency behind a proxy.
type Dependency struct {
	Proxy string `json:"proxy"`
	// Protocol is "http", "tcp", "postgres", "mysql" or "redis".
	Protocol string `json:"protocol"`
	Stub     bool   `json:"stub,omitempty"`
	// Store is set where the protocol, the port or the name shows that it keeps data.
	Store Store `json:"store,omitempty"`
}

// Store tells what keeps data behind a proxy.
type Store string

// The kinds of store.
const (
	Database Store = "database"
	KeyValue Store = "key_value"
)

// Step is one phase of an audit.
type Step struct {
	Phase   string  `json:"phase"`
	Purpose Purpose `json:"purpose"`
	// Proxy and Traffic are whose relation it examines. Traffic is empty for calls that need no request.
	Proxy   string `json:"proxy,omitempty"`
	Traffic string `json:"traffic,omitempty"`
	// Fault names the kind of fault that it injects or, in a recovery, that came before it.
	Fault string `json:"fault,omitempty"`
	// Injected are its faults as a scenario writes them.
	Injected []string `json:"injected,omitempty"`
	// Other is the replica that is down in a failover, or the second dependency of a pair.
	Other string `json:"other,omitempty"`
	// Level is the strength of a fault that has one, as in "250ms" or "12%".
	Level string `json:"level,omitempty"`
	// Succeeded marks a recovery that the audit saw to its end.
	Succeeded bool `json:"succeeded,omitempty"`
	// Unfinished marks the steps of an experiment that was cut short, which prove nothing.
	Unfinished bool `json:"unfinished,omitempty"`
}

// Purpose tells what a step is there to show.
type Purpose string

// The purposes of a step.
const (
	StepIdle     Purpose = "idle"     // the calls that come without any request
	StepHealthy  Purpose = "healthy"  // the calls of one traffic
	StepPrepare  Purpose = "prepare"  // nothing: it only leads up to another step
	StepUse      Purpose = "use"      // whether requests use a pooled connection
	StepReaction Purpose = "reaction" // what a fault does to requests
	StepTimeout  Purpose = "timeout"  // one more sample of the timeout
	StepBreaker  Purpose = "breaker"  // whether and when failures stop the calls
	StepProbes   Purpose = "probes"   // how many calls a half-open breaker lets through
	StepBurst    Purpose = "burst"    // how many calls are made at once
	StepShield   Purpose = "shield"   // one attempt of a request, while healthy ones keep the breaker closed
	StepWatch    Purpose = "watch"    // whether a failed call is made again, once the fault is lifted
	StepFailover Purpose = "failover" // what the loss of one replica does to requests
	StepPair     Purpose = "pair"     // what the loss of two dependencies does to requests
	StepSearch   Purpose = "search"   // whether a check holds at one strength of a fault
	StepRecovery Purpose = "recovery" // how soon all is well again
)
