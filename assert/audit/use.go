package audit

import (
	"slices"

	"github.com/chaos/chaos/assert/history"
)

// Use is how one traffic fares when one dependency misbehaves.
type Use struct {
	// Traffic is empty for the calls that the target makes without any request.
	Traffic string `json:"name"`
	// Replicas share the dependency's calls, and Standbys take them over. A fault hits all of them, but in Failovers.
	Replicas  []string   `json:"replicas,omitempty"`
	Standbys  []string   `json:"standbys,omitempty"`
	Healthy   Healthy    `json:"healthy"`
	Failovers []Failover `json:"failovers,omitempty"`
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
	RequestP99 Duration `json:"request_p99_ms,omitempty"`
	// Writes means that some calls would change something again if repeated, which includes all of gRPC.
	Writes bool `json:"writes,omitempty"`
	GRPC   bool `json:"grpc,omitempty"`
	// Traced means that calls name their request, in TraceHeader if that is set. CarriesID means that they hold ${request.id}.
	Traced      bool   `json:"traced,omitempty"`
	TraceHeader string `json:"trace_header,omitempty"`
	CarriesID   bool   `json:"carries_id,omitempty"`
	// Crowded means that calls like its own came without any request, so that calls cannot be counted.
	Crowded bool `json:"crowded,omitempty"`

	Operations []Operation `json:"operations,omitempty"`
	// Cached means that over a tenth of the requests made no call.
	Cached bool `json:"cached,omitempty"`
	// Background means that the calls are work that no request waits for.
	Background bool `json:"background,omitempty"`
	// CallGap is the longest time without a call. Without traffic it counts from the first, which came at FirstCall.
	CallGap   Duration `json:"call_gap_ms,omitempty"`
	FirstCall Duration `json:"first_call_ms,omitempty"`
	// Pooled means that connections are used again.
	Pooled bool `json:"pooled,omitempty"`
	// Polled means that the dependency also gets calls of other kinds without any request, such as health checks.
	Polled bool `json:"polled,omitempty"`
}

// Operation is one kind of call. Method and Path are set for HTTP, and Command, Shape and Key for a database. In Path, * stands for an id.
type Operation struct {
	Method  string       `json:"method,omitempty"`
	Path    string       `json:"path,omitempty"`
	Command string       `json:"command,omitempty"`
	Shape   string       `json:"shape,omitempty"`
	Key     string       `json:"key,omitempty"`
	Role    history.Role `json:"role"`
}

// Reaction finds the reaction to a fault, and reports whether it was tried.
func (u Use) Reaction(fault Fault) (Reaction, bool) {
	if i := slices.IndexFunc(u.Reactions, func(r Reaction) bool { return r.Fault == fault }); i >= 0 {
		return u.Reactions[i], true
	}
	return Reaction{}, false
}

// outages returns the reactions to the faults that take the dependency away, and those of them in which requests failed.
func (u Use) outages() (tried, fatal []Reaction) {
	for _, fault := range outages {
		r, ok := u.Reaction(fault)
		if ok && r.Requests > 0 {
			tried = append(tried, r)
		}
		if r.Fatal() {
			fatal = append(fatal, r)
		}
	}
	return tried, fatal
}

// survivesOneDown reports whether each replica could be lost alone.
func (u Use) survivesOneDown() bool {
	return len(u.Failovers) > 0 && !slices.ContainsFunc(u.Failovers, Failover.stuck)
}

// stuck is true only of a replica that is down. One that answers with errors is up, as far as a balancer can tell.
func (f Failover) stuck() bool { return f.Reaction.Fault == Refused && !f.Settled }
