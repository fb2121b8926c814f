package audit

import (
	"encoding/json"
	"slices"
	"time"
)

// Use is how one traffic fares when one dependency misbehaves.
type Use struct {
	Traffic   string     `json:"name"`
	Healthy   Healthy    `json:"healthy"`
	Reactions []Reaction `json:"reactions,omitempty"`
	// Fallback is nil unless the answers to failed calls succeed, and differ from the healthy ones.
	Fallback       *Fallback       `json:"fallback,omitempty"`
	Timeout        *Timeout        `json:"timeout,omitempty"`
	Retries        *Retries        `json:"retries,omitempty"`
	Breaker        *Breaker        `json:"breaker,omitempty"`
	Limit          *Limit          `json:"concurrency,omitempty"`
	Recovery       *Recovery       `json:"recovery,omitempty"`
	BreakingPoints []BreakingPoint `json:"breaking_points,omitempty"`
}

// Healthy is the baseline.
type Healthy struct {
	Requests int `json:"requests"`
	// Callers are the requests that made a call. On pooled TCP connections few or none are seen to.
	Callers  int   `json:"requests_with_calls"`
	Calls    int   `json:"calls"`
	Statuses []int `json:"statuses"`
	// CallP99 is that of whole requests on TCP, where single calls cannot be seen.
	CallP99    Duration `json:"call_p99_ms"`
	RequestP50 Duration `json:"request_p50_ms"`
	// Writes means that it makes POST or PATCH calls, which includes all of gRPC.
	Writes bool `json:"writes,omitempty"`
	GRPC   bool `json:"grpc,omitempty"`
	// Traced means that calls name their request.
	Traced bool `json:"traced,omitempty"`
	// Crowded means that calls like its own came without any request, so that calls cannot be counted.
	Crowded bool `json:"crowded,omitempty"`
}

// Fault names an experiment.
type Fault string

// The faults that are tried.
const (
	Unavailable Fault = "503"
	Throttled   Fault = "429"
	NotFound    Fault = "404"
	Hang        Fault = "hang"
	Slow        Fault = "slow"
	Reset       Fault = "reset"
	LostReply   Fault = "lost_reply"
)

// Outage is the plainest way for a dependency to fail.
func Outage(tcp bool) Fault {
	if tcp {
		return Reset
	}
	return Unavailable
}

// Title names the fault in a sentence.
func (f Fault) Title() string {
	switch f {
	case Slow:
		return "slow calls"
	case LostReply:
		return "lost replies"
	}
	return string(f) + "s"
}

// Reaction is what became of the requests whose calls met one fault.
type Reaction struct {
	Fault Fault `json:"fault"`
	// Latency is what Slow added.
	Latency  Duration `json:"latency_ms,omitempty"`
	Requests int      `json:"requests"`
	// Failed are those that got no answer, or an error status that the baseline did not have.
	Failed int `json:"failed"`
	// Status, Body, Error and Wait are those of the first request that failed, or else of the first.
	// A long Body is cut down to what tells it from the healthy ones.
	Status int      `json:"status,omitempty"`
	Body   string   `json:"body,omitempty"`
	Error  string   `json:"error,omitempty"`
	Wait   Duration `json:"wait_ms"`
	// Changed means that the answer could be told from the healthy ones.
	Changed  bool `json:"changed,omitempty"`
	Attempts int  `json:"attempts"`
	// Replays are repeats, at once, of a call that was cut on a reused connection. They are not attempts.
	Replays int `json:"replays,omitempty"`
	// Pause is the shortest between two attempts.
	Pause Duration `json:"shortest_pause_ms,omitempty"`
	// Duplicates are the further times that one request's write reached the upstream without an unchanged idempotency key.
	Duplicates int `json:"duplicates,omitempty"`
	// StoppedAfter is the number of calls after which requests made none, or 0 if they went on.
	StoppedAfter int `json:"stopped_after,omitempty"`
	// TurnsTo are the dependencies that were called in its place.
	TurnsTo []string `json:"turns_to,omitempty"`
}

// RetryAfter is the wait that the Throttled fault asks for.
const RetryAfter = time.Second

// IgnoresRetryAfter reports whether a retry came sooner than the answer had asked.
func (r Reaction) IgnoresRetryAfter() bool {
	return r.Fault == Throttled && r.Attempts > 1 && r.Pause.D() < RetryAfter*9/10
}

// Fallback is what all answers to failed calls had, and no healthy answer. Its fields are those of fallback_renders.
type Fallback struct {
	Statuses    []int           `json:"status"`
	JSON        json.RawMessage `json:"json,omitempty"`
	Contains    string          `json:"contains,omitempty"`
	NotContains string          `json:"not_contains,omitempty"`
}

// Timeout is how long the target waited for a call that hung.
type Timeout struct {
	Seen bool `json:"seen"`
	// After is the median wait or, if none was seen to end, how long one was watched.
	After   Duration `json:"after_ms"`
	Samples int      `json:"samples"`
	// Released means that the target closed the call as it gave up.
	Released bool `json:"released"`
	// Detached means that requests were answered without waiting for the call.
	Detached  bool     `json:"detached,omitempty"`
	Suggested Duration `json:"suggested_ms"`
}

// Retries is how failed calls were repeated.
type Retries struct {
	// Attempts include the first.
	Attempts int `json:"attempts"`
	// AtLeast means that a breaker or the traffic's timeout may have cut them short.
	AtLeast bool `json:"at_least,omitempty"`
	// Background means that they went on after the request was answered, as an outbox's do, so that none is known to be the last.
	Background bool `json:"background,omitempty"`
	// Pauses are the medians before the second attempt, the third and so on.
	Pauses []Duration `json:"pauses_ms,omitempty"`
	// Amplification is calls per request, over the baseline's, before any breaker opened.
	Amplification float64 `json:"amplification"`
}

// Breaker is whether requests stopped calling a dependency that failed.
type Breaker struct {
	// Fault is the one that opened it, or empty if it was not seen to open.
	Fault Fault `json:"opened_by,omitempty"`
	// Withstood are the failures that did not open it.
	Withstood []Streak `json:"withstood,omitempty"`
	// Openings are the failures that did, each after a different healthy history.
	Openings []Streak  `json:"openings,omitempty"`
	Cooldown *Cooldown `json:"cooldown,omitempty"`
	// Threshold is the count of failed calls on which the openings agree, or 0 if they do not.
	Threshold int    `json:"threshold,omitempty"`
	Probes    *Limit `json:"probes,omitempty"`
}

// Opened reports whether a breaker was seen to open.
func (b *Breaker) Opened() bool { return b != nil && b.Fault != "" }

// MostCalls is the most failed calls that it took to open.
func (b *Breaker) MostCalls() (most int) {
	for _, o := range b.Openings {
		most = max(most, o.Calls)
	}
	return most
}

// Streak is a run of failed calls.
type Streak struct {
	Fault    Fault    `json:"fault"`
	Calls    int      `json:"calls"`
	Requests int      `json:"requests"`
	Took     Duration `json:"took_ms"`
	// Exact means that requests went one at a time, so that no call was on its way when the breaker opened.
	Exact bool `json:"exact"`
}

// Cooldown is the time from a breaker's opening to its first probe.
type Cooldown struct {
	Seen bool `json:"seen"`
	// After lies between Low and High. If no probe was seen, it is how long one was awaited.
	After Duration `json:"after_ms"`
	Low   Duration `json:"low_ms"`
	High  Duration `json:"high_ms"`
	// Grows means that it was longer after a failed probe.
	Grows bool `json:"grows,omitempty"`
}

// Limit is how many calls were let through when Sent requests came at once.
type Limit struct {
	Seen  bool `json:"seen"`
	Calls int  `json:"calls"`
	Sent  int  `json:"sent"`
	// Refused are the requests that were answered meanwhile; the others waited.
	Refused int `json:"refused"`
}

// Recovery is the longest time from the end of a fault until requests were served and made their calls again.
type Recovery struct {
	Seen  bool     `json:"seen"`
	After Duration `json:"after_ms"`
	// From is the experiment that it followed.
	From string `json:"from"`
}

// BreakingPoint is the least of a fault at which a responses check was seen to fail.
type BreakingPoint struct {
	// Kind is "latency" or "error rate".
	Kind string `json:"kind"`
	// Held and Broke are as in a scenario: "250ms", "12%". Either is empty if that was never seen.
	Held  string `json:"held,omitempty"`
	Broke string `json:"broke,omitempty"`
	// Message is that of the check where it broke, and Inconclusive that of a step which ended the search early.
	Message      string `json:"message,omitempty"`
	Inconclusive string `json:"inconclusive,omitempty"`
	// Phase is the length of each step.
	Phase Duration `json:"phase_ms"`
	// Scenario repeats the failure.
	Scenario string `json:"scenario,omitempty"`
}

// The kinds of BreakingPoint.
const (
	ByLatency   = "latency"
	ByErrorRate = "error rate"
)

// Reaction finds the reaction to a fault, and reports whether it was tried.
func (u Use) Reaction(fault Fault) (Reaction, bool) {
	if i := slices.IndexFunc(u.Reactions, func(r Reaction) bool { return r.Fault == fault }); i >= 0 {
		return u.Reactions[i], true
	}
	return Reaction{}, false
}

// Outages returns the reactions to the faults that take the dependency away, and those of them in which most requests failed.
func (u Use) Outages() (tried, fatal []Reaction) {
	for _, fault := range []Fault{Unavailable, Reset, Hang} {
		if r, ok := u.Reaction(fault); ok {
			if tried = append(tried, r); r.Fatal() {
				fatal = append(fatal, r)
			}
		}
	}
	return tried, fatal
}

// Hard reports whether requests failed without the dependency.
func (u Use) Hard() bool {
	_, fatal := u.Outages()
	return len(fatal) > 0
}

// Fatal reports whether the fault made requests fail, beyond a stray one in ten.
func (r Reaction) Fatal() bool { return r.Failed*10 > r.Requests }
