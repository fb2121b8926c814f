// Package history holds the records of one run: what was sent, what was seen and what was done, on one clock.
//
// Every moment is a [Time]. Where a moment may never come, zero means that it did not.
package history

import "time"

// Version is the format version of the records in this package.
const Version = 1

// Time is a moment, counted from [History.Start].
type Time = time.Duration

// History is everything that a run recorded. It holds no secrets.
type History struct {
	Name  string    `json:"name"`
	RunID string    `json:"run_id"`
	Seed  int64     `json:"seed"`
	Start time.Time `json:"start"`
	// End is when recording stopped; in a run that is still going, it is now.
	End    Time   `json:"end"`
	Ending Ending `json:"ending"`
	// Reason explains any ending but Completed.
	Reason string `json:"reason,omitempty"`
	// Values are the run's substitutions ("port.shop"), so that its scenario can be resolved again.
	Values map[string]string `json:"values,omitempty"`

	Proxies []Proxy   `json:"proxies,omitempty"`
	Traffic []Traffic `json:"traffic,omitempty"`
	// Phases are those that began, in order.
	Phases  []Phase  `json:"phases,omitempty"`
	Faults  []Fault  `json:"faults,omitempty"`
	Actions []Action `json:"actions,omitempty"`
	// Workers are the processes that made calls.
	Workers []Worker `json:"workers,omitempty"`
	// SerialRuns come after the last phase, in order. Nothing from the start of the first one on belongs to a phase.
	SerialRuns []SerialRun `json:"serial_runs,omitempty"`

	// Requests are in the order of their IDs, which is only roughly the order of Due.
	Requests []Request `json:"requests,omitempty"`
	// Calls are only roughly in the order of Start.
	Calls []Call `json:"calls,omitempty"`
	// Archive, if set, has the requests and calls, and the two slices are empty. [History.AllRequests] and
	// [History.AllCalls] read them in either case.
	Archive *Archive `json:"-"`

	Alerts       []Alert       `json:"alerts,omitempty"`
	AlertSources []AlertSource `json:"alert_sources,omitempty"`
	Samples      []Sample      `json:"samples,omitempty"`
	Logs         []LogWatch    `json:"logs,omitempty"`
	IDWatches    []IDWatch     `json:"id_watches,omitempty"`
	Commands     []Command     `json:"commands,omitempty"`
	Deaths       []Death       `json:"deaths,omitempty"`

	// Stalls are the times when the runner itself did not get to run for over 20ms.
	Stalls      []Span       `json:"stalls,omitempty"`
	Starvations []Starvation `json:"starvations,omitempty"`
	Gaps        []Gap        `json:"gaps,omitempty"`
	// Unproxied are the places where intercepted services connected and no proxy stood.
	Unproxied []Destination `json:"unproxied,omitempty"`
	// Leftovers tell what the run changed and could not undo.
	Leftovers []string `json:"leftovers,omitempty"`

	// Audit is nil unless the run was an audit.
	Audit *Audit `json:"audit,omitempty"`
}

// Ending tells why a run stopped.
type Ending string

// The ways in which a run ends.
const (
	Running        Ending = "running"
	Completed      Ending = "completed"
	Interrupted    Ending = "interrupted"
	Aborted        Ending = "aborted"         // by a guard
	SetupFailed    Ending = "setup_failed"    // the runner could not start or drive something
	BaselineBroken Ending = "baseline_broken" // nothing was injected
	ServiceDied    Ending = "service_died"    // see Deaths
	CutShort       Ending = "cut_short"       // the saved history stops early, as when the runner was killed
)

// Span is a stretch of time. An End of zero means that it was still open when recording stopped.
type Span struct {
	Start Time `json:"start"`
	End   Time `json:"end"`
}

// Phase is a phase as it ran. Traffic before the first phase is warm-up, and is not judged.
type Phase struct {
	Name string `json:"name"`
	// Start is when its faults were in place. End is just before they were lifted; in the running phase it is now.
	Span
	// Planned is the length that the scenario asked for, which `until: pass` may have cut short.
	Planned time.Duration `json:"planned"`
	// Settled is the moment as of which `until: pass` found every check decided.
	Settled  Time `json:"settled,omitempty"`
	Baseline bool `json:"baseline,omitempty"`
	// Unfinished marks the running phase, and one that the end of the run cut off.
	Unfinished bool `json:"unfinished,omitempty"`
}

// SerialRun repeats the faults of a phase while requests are sent one at a time, so that each call has only one
// request that can have made it. It is no part of the scenario's load.
type SerialRun struct {
	// Name is what its own records in History.Faults give as their Phase. No phase has that name.
	Name string `json:"name"`
	// Phase is the phase whose faults it repeats.
	Phase string `json:"phase"`
	// Start is when the runner began to wait for the target to be healthy again.
	Start Time `json:"start"`
	// Healthy is the time just before the faults, in which requests went one at a time and all were served.
	Healthy Span `json:"healthy,omitzero"`
	// Faulted is the time in which the faults were in place. It is zero if they never were.
	Faulted Span `json:"faulted,omitzero"`
	// Skipped tells why the faults were not repeated, as a clause: "the phase has actions".
	Skipped string `json:"skipped,omitempty"`
}

// Worker is a process of a local service.
type Worker struct {
	// ID is its position in History.Workers, counted from 1.
	ID      int    `json:"id"`
	Service string `json:"service"`
	PID     int    `json:"pid"`
}

// Proxy describes one of the scenario's proxies.
type Proxy struct {
	Name string `json:"name"`
	// TCP means that a call is a connection.
	TCP bool `json:"tcp,omitempty"`
	// Inbound means that it stands in front of the target, not of a dependency.
	Inbound bool `json:"inbound,omitempty"`
	// Replicas name the remote processes that served it; none means that it ran inside the runner.
	Replicas []string `json:"replicas,omitempty"`
}

// Traffic describes one source of requests.
type Traffic struct {
	Name string      `json:"name"`
	Kind TrafficKind `json:"kind"`
	// Request says what is sent, for people: "POST /checkout".
	Request string        `json:"request,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
	// Journey names the journey of which this is a step, as "buy" for "buy.checkout". Steps are listed in their order.
	Journey string `json:"journey,omitempty"`
}

// TrafficKind tells how requests are made.
type TrafficKind string

// The kinds of traffic.
const (
	HTTPTraffic     TrafficKind = "http"
	GRPCTraffic     TrafficKind = "grpc"
	BrowserTraffic  TrafficKind = "browser"
	CommandTraffic  TrafficKind = "command" // one request per run of the command: 200 for exit 0, otherwise 500
	ObservedTraffic TrafficKind = "observe" // the answers' bodies are not seen
)

// Fault is a fault as it was applied.
type Fault struct {
	// ID is its position in History.Faults, counted from 1.
	ID int `json:"id"`
	// Identity is equal for the records of one fault that several phases repeat: it is the ID of the first of them.
	// Description cannot tell, since it leaves out what may be a credential. It is 0 in older histories.
	Identity int    `json:"identity,omitempty"`
	Phase    string `json:"phase"`
	Proxy    string `json:"proxy"`
	// Effects are the scenario keys of its effects: "hang", "latency", "refuse".
	Effects     []string `json:"effects"`
	Description string   `json:"description"`
	// Partial means that a selector spares some calls.
	Partial  bool `json:"partial,omitempty"`
	Optional bool `json:"optional,omitempty"`
	Span
}

// Action is something that a phase did to a service or the world.
type Action struct {
	Phase string `json:"phase"`
	// Kind is the scenario key ("kill", "pause", "run", "kill_pod"), or "resume" or "undo" at the phase's end.
	Kind string `json:"kind"`
	// Subject is the service, command or pod.
	Subject string `json:"subject"`
	Span
	Error string `json:"error,omitempty"`
}

// Death is a service that exited although nobody asked it to.
type Death struct {
	Service string `json:"service"`
	At      Time   `json:"at"`
	Status  string `json:"status"`
	// Output is the tail of what it printed.
	Output string `json:"output,omitempty"`
}

// Starvation is a time in which a service was short of CPU because other programs had it.
type Starvation struct {
	// Service may also name a traffic, whose command was.
	Service string `json:"service"`
	Span
}

// Gap is a time in which calls through a remote proxy, or its faults, may have been missed.
type Gap struct {
	Proxy   string `json:"proxy"`
	Replica string `json:"replica"`
	Span
	Reason string `json:"reason"`
	// Expected means that the scenario itself killed that replica.
	Expected bool `json:"expected,omitempty"`
}
